"""Whole-array expressions on views, with in-place updates that overlap."""

from ..tree import FLOAT, INT, Node, Type, apply, result_type, statement
from .expressions import COMPARISONS
from .statements import Statements

# The slices of each group have equal lengths.
WINDOWS = (
    (":", ":", "::-1"),
    (":", ":", "::-1"),
    ("1:", ":-1", ":0:-1"),
    ("2:", "1:-1", ":-2"),
    ("1::2", ":n // 2", "n - n // 2:", ":n // 2 * 2:2"),
)
SAME_SHAPE = (
    *("np.concatenate(({0}[2:], {0}[:2]))", "{0}.ravel().reshape({0}.shape)", "np.repeat({0}, 2, axis=0)[1::2]"),
    *("{0}[np.arange(len({0})) // 2]", "np.stack(({0}, {0}[::-1]))[1]", "np.ascontiguousarray({0})", "{0}[None][0]"),
    *("np.asfortranarray({0})", "np.take({0}, -np.arange(len({0})), axis=0)", "np.array({0})", "{0}[...]"),
)
EXACT_REDUCTIONS = ("{0}.sum(AXIS)", "{0}.prod(AXIS)", "np.sum({0}, AXIS)")
REDUCTIONS = ("{0}.any(AXIS)", "{0}.all(AXIS)", "np.count_nonzero({0} > 1, AXIS) + np.int64(0)")
# Adding zero settles which zero is the extreme.
ORDERED_REDUCTIONS = ("{0}.min(AXIS) + 0", "{0}.max(AXIS) + 0", "{0}.argmin(AXIS)", "np.argmax({0}, AXIS)")


class ArrayStatements(Statements):
    """Parameters are seen through one group of slices, and every local array has the size of that window."""

    def __init__(self, choices):
        super().__init__(choices)
        self.window = self.pick(WINDOWS)
        self.weights = {self.array_definition: 4, self.array_assignment: 2, self.slice_store: 4, self.in_place: 4}
        self.weights |= {self.store: 1.5, self.accumulation: 1.5, self.branch: 1, self.repetition: 1}
        self.weights |= {self.masked_store: 0.5, self.with_out: 0.5, self.jump: 0.3, self.attempt: 0.3}

    def locals_of_rank(self, rank):
        return [name for name, ty in self.arrays.items() if name.startswith("t") and ty.rank == rank]

    def array_type(self):
        return Type(self.pick(self.dtypes), rank=self.pick(ty.rank for ty in self.arrays.values()))

    def view(self, ty):
        name = self.preferring(ty, {name: other for name, other in self.arrays.items() if other.rank >= ty.rank})
        found = self.arrays[name]
        window = (":", ":", ":", "::-1") if name.startswith("t") else self.window
        axes = [self.pick(window) for _ in range(found.rank)]
        if found.rank > ty.rank:
            axes[self.pick((0, 0, 1))] = self.pick(("0", "-1", *self.indices))
        text = name if set(axes) == {":"} else f"{name}[{', '.join(axes)}]"
        return Node(text + ".T" * (ty.rank == 2 and self.chance(0.15)), type=found._replace(rank=ty.rank))

    def expression(self, ty, depth=2):
        if not ty.rank:
            reduced = depth > 0 and self.chance(0.3) and self.reduction(ty, depth - 1)
            return self.convert(reduced, ty) if reduced else super().expression(ty, depth)
        weights = {self.array_leaf: 3, self.arithmetic: 7, self.division: 1, self.bitwise: 1, self.unary: 2}
        weights |= {self.function: 1, self.extreme: 1, self.where: 1, self.mask: 0.5, self.reduction: 0.5}
        weights |= {self.rearrangement: 0.7, self.creation: 0.4}
        return self.convert(self.one_of(weights, ty, depth - 1) if depth > 0 else self.view(ty), ty)

    def stand_ins(self, ty):
        """An update in place must still be able to cast its result."""
        alike = [ty._replace(dtype=dtype) for dtype in self.dtypes if Type(dtype).kind == ty.kind and not ty.python]
        return alike + [INT, FLOAT] * (ty.kind == "f" and not ty.rank) or [ty]

    def array_leaf(self, ty, depth):
        return self.view(ty)

    def near_type(self, ty):
        if ty.rank and self.chance(0.85):
            dtype = ty.dtype if self.chance(0.8) else self.pick(self.dtypes)
            return Type(dtype, rank=ty.rank if self.chance(0.8) else 1)
        return super().near_type(ty._replace(rank=0))

    def mask(self, ty, depth):
        left, right = self.operands(ty, depth)
        operators = ("==", "!=") if "c" in (left.type.kind, right.type.kind) else COMPARISONS
        return apply(f"{{0}} {self.pick(operators)} {{1}}", left, right)

    def where(self, ty, depth):
        branches = self.expression(ty, depth), self.expression(ty if self.chance(0.7) else ty.element, depth)
        return apply("np.where({0}, {1}, {2})", self.mask(ty, 0), *branches)

    def rearrangement(self, ty, depth):
        templates = ["{0}[::-1]", "{0}.copy()", "{0}.T", "np.roll({0}, 2)", "np.flip({0})", *SAME_SHAPE]
        templates += ["np.cumsum({0}, axis=0)"] * (ty.kind != "c") + ["np.sort({0})"] * (ty.kind in "biu")
        if ty.rank == 2 and self.chance(0.4):
            return apply("{0}[:, None] + {1}", *(self.expression(ty._replace(rank=1), depth) for _ in range(2)))
        return apply(self.pick(templates), self.expression(ty, depth))

    def creation(self, ty, depth):
        templates = ["np.zeros_like({0})", "np.ones({0}.shape, {0}.dtype)", "np.full_like({0}, 3)"]
        return apply(self.pick(templates + ["np.arange(len({0}))"] * (ty.rank == 1)), self.view(ty))

    def reduction(self, ty, depth):
        """A sum of floats depends on its order, which is free, so only small whole numbers are summed as floats."""
        ranks = [other.rank for other in self.arrays.values() if other.rank > ty.rank]
        if not ranks or ty.kind == "c":
            return None
        operand = self.expression(Type(ty.dtype, rank=self.pick(ranks)), depth)
        template = self.pick(REDUCTIONS + ORDERED_REDUCTIONS + EXACT_REDUCTIONS * 2)
        if template in EXACT_REDUCTIONS and ty.kind == "f":
            template = "{0}.sum(AXIS) + 0"
            operand = self.convert(self.convert(operand, operand.type._replace(dtype="int8")), operand.type)
        return apply(template.replace("AXIS", f"axis={self.pick((0, 1, -1))}" if ty.rank else ""), operand)

    def array_definition(self, depth, name=None):
        name, value = name or self.fresh("t"), self.expression(self.array_type(), self.pick((0, 1, 2, 2)))
        self.arrays[name] = value.type
        return statement(f"{name} = {{0}}", value)

    def array_assignment(self, depth):
        if not (names := self.locals_of_rank(self.pick((1, 2)))):
            return None
        name = self.pick(names)
        return statement(f"{name} = {{0}}", self.meeting(self.arrays[name]))

    def slice_store(self, depth):
        target = self.view(self.array_type())
        source = self.expression(target.type._replace(rank=self.pick((0, 1, target.type.rank, target.type.rank))))
        place = target.template if target.template.endswith("]") else f"{target.template}[...]"
        return statement(f"{place} = {{0}}", source)

    def in_place(self, depth):
        target = self.view(self.array_type())
        value, operator = self.expression(self.near_type(target.type)), self.operator_for(target.type)
        if (
            target.template.endswith(".T")
            or result_type(f"{{0}} {operator} {{1}}", target.type, value.type) != target.type
        ):
            return None
        return statement(f"{target.template} {operator}= {{0}}", value)

    def masked_store(self, depth):
        target = self.view(self.array_type())
        mask, value = self.mask(target.type, 0), self.expression(target.type.element, 1)
        return statement(f"{target.template}[{{0}}] = {{1}}", mask, value)

    def with_out(self, depth):
        target = self.view(self.array_type())
        operands = (self.expression(target.type, 1) for _ in range(2))
        return statement(f"np.add({{0}}, {{1}}, out={target.template})", *operands)

    def repetition(self, depth):
        if depth <= 0 or self.loop_depth:
            return None
        index = self.fresh("i")
        with self.scope():
            self.variables[index] = INT
            self.indices.append(index)
            return self.loop(f"for {index} in range({self.pick(('2', 'min(m, 4)'))}):", (), None, depth)
