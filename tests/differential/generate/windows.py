"""Small views and arrays that a loop makes around its index, which are valid only under a condition."""

from ..tree import Node, block, statement
from .statements import Statements

# `{w}` is a window that should have four elements, and `{a}` the array that it is cut from. `{s}` has at most one.
ELEMENTS = (
    *("{w}[3]", "{w}[::-1][k]", "{w}.reshape(2, 2)[1, 1]", "{w}.reshape(2, -1).T[1, 0]", "{w}[:, None][2, 0]"),
    *("({w} * np.ones(4, {a}.dtype))[3]", "({w} + {a}[:4])[2]", "({w}[1:] + {w}[:3])[k]", "{w}.copy()[-1]"),
    *("np.broadcast_to({w}, (2, 4))[1, 3]", "np.broadcast_to({w}[3:], 5)[4]", "{w}[3:].squeeze(0)[()]"),
    *("np.lib.stride_tricks.sliding_window_view({w}, 3)[1, 2]", "np.array([{w}[0], {w}[2]])[k]", "[*{w}][3]"),
    *("np.where({w} != {a}[:4], {w}, {a}[:4])[3]", "np.concatenate(({w}, {w}))[7]", "{w}[np.array([3, 0])][0]"),
    *("np.append({s} + {s}, {w})[0]", "np.append({s}[:, None] + {w}, {w})[1]", "max({s} + {s}, default={w}[0])"),
)
GUARDS = ("{i} + 4 <= len({a})", "{i} + 4 <= len({a})", "len({w}) == 4", "{w}.size == 4", "{i} < n - 3")


class WindowStatements(Statements):
    def __init__(self, choices):
        super().__init__(choices)
        self.source = self.pick("ab")
        self.is_guarded = False

    def filled(self, template):
        index = self.indices[0]
        window, stub = f"{self.source}[{index}:{index} + 4]", f"{self.source}[:k].copy()[:1]"
        return template.format(w=window, s=stub, a=self.source, i=index)

    def leaf(self, ty, depth):
        if not self.is_guarded or self.chance(0.6):
            return super().leaf(ty, depth)
        return Node(self.filled(self.pick(ELEMENTS)), type=self.arrays[self.source].element)

    def guarded(self):
        """Statements that use the window, and something that keeps them from a short one, most of the time."""
        self.is_guarded = True
        with self.scope():
            inside = block(self.statements(self.pick((0, 0, 1)), 2))
        self.is_guarded = False
        guard = self.filled(self.pick(GUARDS))
        leaving = self.pick(("continue", "break"))
        forms = (
            *(f"if {guard}:\n{{0}}", f"if {guard}:\n{{0}}", f"if {guard} and {{1}}:\n{{0}}", "if {1}:\n{0}"),
            f"if not {guard}:\n    {leaving}\nif True:\n{{0}}",
            f"try:\n{{0}}\nexcept (ValueError, IndexError):\n    {leaving}",
        )
        return [statement(self.pick(forms), inside, self.condition(0))]
