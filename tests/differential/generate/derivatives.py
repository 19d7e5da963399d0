"""Functions of floats, in a kernel that checks their derivatives by differences, and each mode by the other.

CPython has no derivatives, so its copy of the kernel only says that every check holds.
"""

from ..tree import FLOAT, INT, Node, Program, Type, block, statement

VECTOR = Type("float64", rank=1)
# None of these grows faster than its operands do, nor has a pole.
SCALARS = (
    *("{} + {}", "{} - 0.5 * {}", "{} * math.tanh({})", "{} / (1.5 + {} ** 2)", "math.sin({})", "-{}", "abs({})"),
    *("math.exp(-({} ** 2))", "math.sqrt(1 + {} ** 2)", "math.log1p({} ** 2)", "max({}, {})", "math.atan2({}, 2.0)"),
    *("{} if {} > 0.1 else {}", "halved({}, m % 4)", "(complex({}, {}) * complex(0.6, 0.8)).imag"),
)
OF_VECTORS = (
    *("{}.mean()", "{}.max()", "{} @ np.tanh({}) / size", "np.linalg.norm({} + 3) / size", "np.median({})", "{}[2]"),
    *("np.std({} + ramp)", "{}[ramp > 0.3].sum() / size", "np.prod(np.cos({}[:4]))"),
)
VECTORS = (
    *("{} + {}", "{} * np.cos({})", "np.tanh({})", "{}[::-1]", "np.sort({})", "np.cumsum({}) / size", "{}[picks]"),
    *("np.where({} > 0, {}, 0.5)", "np.roll({}, 2)", "np.maximum({}, {})", "np.fft.irfft(np.fft.rfft({}), size)"),
    "(np.outer({}, ramp) @ np.sin({})) / size",
)
INDICES = ("{i}", "{i}", "{i} - 1", "{i} + 1", "{i} - 2", "{i} + 2", "picks[{i}]", "0", "-1", "size - 1 - {i}")
RANGES = ("2, size - 2", "2, size - 2", "size - 3, 1, -1", "2, size - 2, 2", "2, 2 + m % 3")
MODEL = """def halved(value, depth):
    return value if depth == 0 else 0.5 * math.cos(halved(value, depth - 1))
def model(x, s, picks, m):
    size = len(x)
    ramp, y, z, u, v, kept, table = np.linspace(-1, 1, size), np.sin(x), np.ones(size), s * x[0], 0.5, [s], {{0: s}}
{}
    return s + 2 * u + 3 * v + ramp @ (x + 2 * y + 3 * z) + math.sin(sum(kept) + sum(table.values()))"""
CHECKS = """size = n % 40 + 6
x, along, picks = np.sin(np.arange(size) * 2.3 + m), np.cos(np.arange(size) * 1.7), np.arange(size) ** 2 % size
def moved(step):
    return model(x + step * along, 0.7 - step, picks, m)
value, forward = kb.jvp(lambda x, s: model(x, s, picks, m), (x.copy(), 0.7), (along, -1.0))
again, (by_x, by_s) = kb.value_and_grad(model, (0, 1))(x.copy(), 0.7, picks, m)
left, middle, right, scale = moved(-1e-6), moved(0.0), moved(1e-6), 1 + abs(forward) + np.abs(by_x).sum()
has_kink = abs(left + right - 2 * middle) > 1e-10 * scale
has_its_value = abs(value - middle) + abs(again - middle) < 1e-10 * (scale + abs(middle))
has_its_slope = has_kink or abs((right - left) / 2e-6 - forward) < 1e-4 * (scale + abs(middle))
return bool(has_its_value), bool(has_its_slope), bool(has_kink or abs(by_x @ along - by_s - forward) < 1e-9 * scale)"""


class Writer:
    def __init__(self, choices):
        self.choices, self.counters = choices, []

    def filled(self, templates, operand, ty):
        template = self.choices.choice(templates)
        return Node(template, tuple(operand() for _ in range(template.count("{}"))), ty)

    def element(self):
        index = self.choices.choice(INDICES).format(i=self.choices.choice(self.counters[-2:] or ["3"]))
        return f"{self.choices.choice('xxyz')}[{index}]"

    def scalar(self, depth=2):
        draw = self.choices.random()
        if depth == 0 or draw < 0.15:
            names = ("s", "u", "v", "kept[-1]", "table[0]", *(self.element() for _ in range(6)))
            return Node(self.choices.choice(names), type=FLOAT)
        if draw < 0.3 and len(self.counters) < 2:
            return self.filled(OF_VECTORS, lambda: self.vector(depth - 1), FLOAT)
        return self.filled(SCALARS, lambda: self.scalar(depth - 1), FLOAT)

    def vector(self, depth=2):
        if depth == 0 or self.choices.random() < 0.3:
            return Node(self.choices.choice("xyz"), type=VECTOR)
        return self.filled(VECTORS, lambda: self.vector(depth - 1), VECTOR)

    def assignment(self):
        targets = ("s", "u", "v", "table[0]", "table[m % 2]", *(self.element() for _ in range(5)))
        forms = (f"{self.choices.choice(targets)} = math.sin({{}})", f"{self.element()} += 0.1 * math.tanh({{}})")
        return statement(
            self.choices.choice((*forms, *forms, "v += 0.01 * math.tanh({})", "kept.append(math.sin({}))")),
            self.scalar(),
        )

    def of_arrays(self):
        name = self.choices.choice("xyz")
        forms = ("{a} = np.sin({{}})", "{a}[:] = np.tanh({{}})", "{a}[1:] = {{}}[:-1]", "{a} *= np.cos({{}})")
        forms += ("{a}[picks] = np.sin({{}})", "{a}[ramp > 0] = np.sin({{}})[ramp > 0]", "y, z = z, y", "z = y[::-1]")
        template = self.choices.choice(forms).format(a=name)
        return statement(template, *[self.vector()][: template.count("{}")])

    def loop(self, depth):
        counter = f"i{len(self.counters)}"
        self.counters.append(counter)
        body = self.statements(depth - 1)
        self.counters.pop()
        if self.choices.random() < 0.8:
            return statement(f"for {counter} in range({self.choices.choice(RANGES)}):\n{{}}", body)
        heading = f"{counter} = 1\nwhile {counter} < size - 3 and {{}} > -0.8:\n    {counter} += 1\n{{}}"
        return statement(heading, self.scalar(1), body)

    def any_statement(self, depth):
        draw = self.choices.random()
        if depth > 0 and draw < (0.2 if self.counters else 0.5) and len(self.counters) < 2:
            return self.loop(depth)
        if depth > 0 and draw < 0.3:
            return statement("if {} > 0.2:\n{}\nelse:\n{}", self.scalar(1), *(self.statements(depth - 1) for _ in "ab"))
        if self.counters and 0.3 < draw < 0.37:
            leaving = self.choices.choice(("break", "continue", "return s * u + v + y.sum() + x[1]"))
            return statement(f"if {{}} > 0.9:\n    {leaving}", self.scalar(1))
        return self.of_arrays() if draw > 0.8 and len(self.counters) < 2 else self.assignment()

    def statements(self, depth, least=1):
        return block(self.any_statement(depth) for _ in range(self.choices.randint(least, least + 1)))


def derivatives(choices):
    """Loops, branches, stores and array functions, differentiated in both modes."""
    model = statement(MODEL, Writer(choices).statements(3, least=2))
    checks = Node(CHECKS, watched="return True, True, True")
    return Program("njit", (("n", INT), ("m", INT)), block([model]), block([checks]))
