"""Classes with special methods of their own, and questions about values of any type."""

import enum
import math
import warnings

import numpy as np

from ..tree import Node, block, statement
from .statements import Statements

IMPORTS = "import collections.abc as abc\nimport dataclasses\nimport enum\nimport numbers\nimport typing"
NUMBER_OF = "def number(thing):\n    return thing.value if hasattr(thing, 'value') else thing"
# Every instance has a `value`. `N` stands for a small number, which tells whose method has run.
QUERIES = {
    "__bool__": ("self.value > N", "self.value % 2 == 0", "False"),
    "__len__": ("abs(self.value) % 3", "0"),
    "scaled": ("self.value * N", "self.value + 0.5"),
}
TESTS = ("self.value % 3 == number(other) % 3", "self.value < number(other) + N", "True", "False", "self.value % 2 * N")
SUMS = ("self.value * N + number(other)", "self.value - number(other) * N", "N")
OPERATORS = dict.fromkeys(("__eq__", "__ne__", "__lt__", "__gt__", "__contains__"), TESTS)
OPERATORS |= dict.fromkeys(("__add__", "__radd__"), SUMS)
# A kernel refuses these, so they are rare.
REFUSED = dict.fromkeys(("IntEnum", "IntFlag"), ("__bool__", "__len__", *OPERATORS))
REFUSED |= {"tuple": ("__len__", "__contains__"), "plain": ("__len__",)}
USES = (
    *("{0} == {1}", "{0} != {1}", "{0} < {1}", "{0} > {1}", "{0} <= {1}", "{0} + {1}", "{0} + {1}", "{1} + {0}"),
    *("{1} == {0}", "{1} != {0}", "{1} < {0}", "{1} in {0}", "{1} not in {0}", "bool({0})", "not {0}", "len({0})"),
    *("1 if {0} and not {1} else 2", "{0}.scaled", "{0}.extra", "{0}.value", "{0} | {1}", "{0} & {1}", "{1} ^ {0}"),
    *("sum(({0}, {1}))", "any(({0}, {1}))", "bool({0} == {1} != {0})", "int({0})"),
)
NUMBERS = ("k", "m", "1", "2", "True", "2.0", "np.int64(k)", "np.float64(m)")

VALUES = (
    *("None", "True", "k", "k > 0", "x", "float(m)", "complex(k, 0)", "'text'", "str(k)", "b'bytes'", "(k, 2.0)", "()"),
    *("[k, m]", "{k: 2.0}", "{k, m}", "range(m)", "np.bool_(k)", "np.int8(k)", "np.uint64(m)", "(k, m)"),
    *("np.float32(k)", "np.float64(k)", "np.complex64(k)", "a", "a[:2]", "np.array(k)", "bytearray(m)"),
    *("np.timedelta64(k, 's')", "np.datetime64('2024-01-01')", "a.sum()", "a.shape", "k / 2", "m & 0xFFFFFFFFFFFFFFFF"),
)
# A kernel answers few questions about these, other than `callable`.
OPAQUE = ("len", "np.sin", "math.sqrt", "number", "int", "np.float32", "a.dtype", "slice(m)")
CONCRETE = (
    *"int float complex bool str bytes bytearray tuple list dict set range slice object type".split(),
    *(f"np.{name}" for name in "ndarray bool_ int8 int64 uint64 float32 float64 complex128 timedelta64".split()),
)
ABSTRACT = (
    *(f"np.{name}" for name in "generic number integer signedinteger unsignedinteger floating inexact".split()),
    *(f"numbers.{name}" for name in "Number Complex Real Rational Integral".split()),
    *(f"abc.{name}" for name in "Sized Iterable Container Collection Sequence MutableSequence Mapping".split()),
    *("abc.Set", "abc.Hashable", "abc.Callable", "abc.Reversible", "enum.Enum", "np.dtype"),
)
ATTRIBUTES = (
    *"__len__ __iter__ __index__ __float__ __getitem__ __call__ __contains__ __bool__ __radd__ __array__".split(),
    *"dtype is_integer bit_length keys append count _fields name".split(),
)
DATA_ATTRIBUTES = ("shape", "ndim", "size", "real", "imag", "value", "scaled", "extra", "start", "missing")
VIEWS = (
    *("{}", "{}", "{}[:]", "{}[...]", "{}.T", "{}[::-1]", "{}.copy()", "np.asarray({})", "{}.view()", "{}.ravel()"),
    *("np.ascontiguousarray({})", "{}.reshape(-1)", "{}.astype({}.dtype, copy=False)", "np.atleast_1d({})", "+{}"),
    *("{}.real", "np.array({})", "({}, b)[0]"),
)


class ObjectStatements(Statements):
    """Tries each expression on examples, and keeps it only if CPython gives a plain value."""

    def __init__(self, choices):
        super().__init__(choices)
        # For each class, its kind and the ways to get an instance.
        self.classes = {}
        self.objects = {}
        self.answers = []
        self.examples = {"np": np, "math": math, "k": 1, "m": 2, "x": 1.5, "__name__": __name__}
        self.examples |= {"a": np.ones(3), "b": np.ones(3)}

    def class_definitions(self, count):
        definitions = block([statement(IMPORTS), statement(NUMBER_OF), *(self.new_class() for _ in range(count))])
        exec(f"if True:\n{definitions.text()}", self.examples)
        return definitions

    def new_class(self):
        name = self.fresh("Kind")
        kind = self.pick(("dataclass", "dataclass", "plain", "plain", "tuple", "Enum", "IntEnum", "IntFlag"))
        bases = [other for other, (its_kind, _) in self.classes.items() if its_kind in ("dataclass", "plain")]
        base = self.pick(bases) if bases and self.chance(0.6) else ""
        kind = self.classes[base][0] if base else kind
        instances = [f"{name}({value})" for value in ("k", "m", "2")]
        if kind == "dataclass":
            head = f"@dataclasses.dataclass({self.pick(('', '', 'eq=False'))})\nclass {name}({base}):\n    value: int"
            head += (
                f"\n    def __post_init__(self):\n        self.extra = self.value * {self.pick('357')}"
                * self.chance(0.3)
            )
        elif kind == "plain":
            head = f"class {name}({base}):\n    def __init__(self, value):\n        self.value = value"
        elif kind == "tuple":
            head = f"class {name}(typing.NamedTuple):\n    value: int\n    extra: int = 1"
        else:
            head = f"class {name}(enum.{kind}):\n    NONE = 0\n    ONE = 1\n    TWO = 2"
            instances = [f"{name}.NONE", f"{name}.ONE", f"{name}(m % 3)"]
        self.classes[name] = kind, instances
        shares = {method: 0.01 if method in REFUSED.get(kind, ()) else 0.45 for method in (*QUERIES, *OPERATORS)}
        methods = [self.method(method, name) for method, share in shares.items() if self.chance(share)]
        return statement(f"{head}\n{{0}}", block(methods))

    def method(self, method, owner):
        result = self.pick((QUERIES | OPERATORS)[method]).replace("N", self.pick("23456789"))
        if method in QUERIES:
            return statement("@property\n" * (method == "scaled") + f"def {method}(self):\n    return {result}")
        accepted = self.pick(
            (owner, "int", f"(int, {owner})", *self.classes, *[f"(int, {', '.join(self.classes)})"] * 3)
        )
        declined = "False" if method == "__contains__" else "NotImplemented"
        guard = f"if not isinstance(other, {accepted}):\n        return {declined}"
        return statement(f"def {method}(self, other):\n    {guard}\n    return {result}")

    def passed(self, text):
        """The name of a new parameter that holds the value."""
        name = self.fresh("o")
        self.objects[name], self.examples[name] = text, eval(text, self.examples)
        return name

    def instance(self):
        kind, instances = self.classes[self.pick(self.classes)]
        text = self.pick(instances)
        is_made_outside = kind == "plain" or hasattr(eval(text, self.examples), "__post_init__")
        is_made_outside |= kind == "Enum" and "(" in text and self.chance(0.9)
        return self.passed(text) if is_made_outside or self.chance(0.5) else text

    def value(self):
        if self.objects and self.chance(0.2):
            return self.pick(self.objects)
        if self.chance(0.25):
            return self.instance()
        text = self.pick(OPAQUE if self.chance(0.02) else VALUES)
        return self.passed(text) if self.chance(0.4) else f"({text})"

    def answer(self, form):
        """Asks until CPython has an answer, and gives that a variable."""
        while True:
            objects = dict(self.objects)
            if text := self.plain(form()):
                break
            self.objects = objects
        self.answers.append(name := self.fresh("r"))
        return statement(f"{name} = {{0}}", Node(text.replace("{", "{{").replace("}", "}}")))

    def plain(self, text):
        try:
            with warnings.catch_warnings(action="ignore"):
                found = eval(text, self.examples)
        except (TypeError, AttributeError, ValueError):
            return None
        if isinstance(found, enum.Enum):
            return f"({text}).value, isinstance({text}, {type(found).__name__})"
        parts = found if type(found) is tuple else (found,)
        is_plain = all(type(part).__module__ in ("builtins", "numpy") and not callable(part) for part in parts)
        return text if is_plain and found is not NotImplemented else None

    def use(self):
        left = self.pick(self.objects) if self.objects and self.chance(0.3) else self.instance()
        right = self.pick((self.instance, self.instance, lambda: self.pick((*NUMBERS, left))))()
        return self.pick(USES).format(left, right)

    def any_class(self):
        one = self.pick((*CONCRETE, *ABSTRACT, *self.classes))
        return f"({one}, {self.any_class()})" if self.chance(0.2) else one

    def question(self):
        concrete = self.pick((*CONCRETE, *self.classes))
        forms = (
            *[lambda: f"isinstance({self.value()}, {self.any_class()})"] * 3,
            lambda: f"issubclass({concrete}, {self.any_class()})",
            lambda: f"issubclass(type({self.value()}), {self.any_class()})",
            lambda: f"hasattr({self.value()}, {self.pick(ATTRIBUTES + DATA_ATTRIBUTES)!r})",
            lambda: f"getattr({self.value()}, {self.pick(DATA_ATTRIBUTES)!r}, {self.pick(('-1', 'None'))})",
            lambda: f"callable({self.pick((self.value, lambda: self.pick(OPAQUE)))()})",
            lambda: f"type({self.value()}) {self.pick(('is', 'is not', '=='))} {concrete}",
            lambda: f"type({self.value()}) is type({self.value()})",
            *[lambda: f"{self.value()} {self.pick(('==', '!='))} {self.value()}"] * 2,
            *[lambda: f"{self.view()} {self.pick(('is', 'is', 'is not'))} {self.view()}"] * 2,
        )
        return self.pick(forms)()

    def view(self):
        text = self.pick(VIEWS).replace("{}", self.pick(("a", "a", "b", "t", "t")))
        return f"({text})"

    def alias(self):
        """Gives `t` an array or a view, along paths that meet."""
        self.examples["t"] = self.examples["a"]
        first, second = (self.pick(VIEWS).replace("{}", "a") for _ in range(2))
        ways = (f"t = {first}", f"t = {first} if k > 0 else {second}", f"t = {first}\nif m > 1:\n    t = {second}")
        return statement(self.pick(ways))
