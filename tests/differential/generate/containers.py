"""Lists, dicts and sets, changed inside the same control flow as scalars."""

from ..tree import BOOL, INT, Node, statement
from .statements import Statements

# `{0}` is an item and `{1}` a small int.
CHANGES = (
    *("items.append({0})", "items.append({0})", "items.insert({1}, {0})", "items.extend([{0}, {0}])"),
    *("items.reverse()", "items = items[{1}:] + items[:{1}]", "items = [item for item in items if item != {0}]"),
    *("if items:\n    items[{1} % len(items)] = {0}", "if items:\n    items.pop()", "other = items"),
    *("items, other = other, items", "other = items[-3:]", "if len(items) > 2:\n    del items[1]"),
    *("table[{1}] = {0}", "table[{1}] = {0}", "table.setdefault({1}, {0})", "table.pop({1}, {0})"),
    *("if {1} in table:\n    del table[{1}]", "items.extend(table.values())", "table = dict(table)"),
    *("seen.add({1})", "seen.add({1})", "seen.discard({1})", "seen = seen & set(table)", "seen.update(table)"),
)
RISKY_CHANGES = ("items[{1}] = {0}", "items.pop({1})", "del table[{1}]", "seen.remove({1})", "table.clear()")
ITEMS = ("table.get({1}, {0})", "items[-1] if items else {0}", "other[0] if other else {0}")
RISKY_ITEMS = ("items[{1}]", "table[{1}]")
COUNTS = ("len(items)", "len(table)", "len(seen)", "sum(seen)", "sum(key for key in table if key > {1})")
TESTS = ("{1} in table", "{1} not in seen", "bool(items)", "any(key == {1} for key in seen)")


class ContainerStatements(Statements):
    def __init__(self, choices):
        super().__init__(choices)
        self.allow_everything()
        self.item = self.any_type()
        self.weights[self.change] = 20

    def prologue(self):
        first = self.seed(self.item).template
        lines = (f"items = [{first}]", "other = items[:0]", f"table = {{{{0: {first}}}}}", "seen = set(range(2))")
        return [statement(line) for line in lines]

    def item_and_key(self):
        key = Node(self.pick(("{0} % 5", "{0} % 37", "{0} % 3 - 1")), (super().expression(INT, 1),), INT)
        return self.meeting(self.item, 1), key

    def change(self, depth):
        return statement(self.pick(CHANGES + RISKY_CHANGES * self.is_risky), *self.item_and_key())

    def leaf(self, ty, depth):
        if self.chance(0.85):
            return super().leaf(ty, depth)
        templates, result = self.pick(((ITEMS + RISKY_ITEMS * self.is_risky, self.item), (COUNTS, INT), (TESTS, BOOL)))
        key = Node(self.pick(("k", "1", *self.indices)), type=INT)
        return Node(self.pick(templates), (self.seed(self.item), key), result)
