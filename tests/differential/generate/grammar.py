"""Programs from tables of templates, for families whose values have no one type."""

import re

from ..tree import Node, Type, block

SLOT = re.compile(r"\$([A-Z])")


class Grammar:
    """In a template, `$` and a capital stand for an expression of that sort, drawn afresh for each place.

    `$B` is a block, and `$O` the body of a loop. `$` and a small letter is one of `names`, the same throughout the
    template. Each program leaves some templates out, so that the rest meet more often.
    """

    def __init__(self, choices, *, leaves, forms, simple, compound, names, outside_loops=()):
        self.choices = choices
        self.leaves, self.names = leaves, names
        self.forms = {sort: self._some(templates) for sort, templates in forms.items()}
        self.simple, self.compound = self._some(simple), self._some(compound)
        self.outside_loops = self._some(outside_loops)
        self.loop_depth = 0

    def _some(self, templates):
        return [each for position, each in enumerate(templates) if not position or self.choices.random() < 0.6]

    def expression(self, sort, depth):
        is_leaf = depth <= 0 or sort not in self.forms or self.choices.random() < 0.4
        template = self.choices.choice((self.leaves if is_leaf else self.forms)[sort])
        # With a rank, so that shrinking puts only an expression of the same sort in its place.
        return self.filled(template, depth - 1, Type(sort, rank=1))

    def statement(self, depth):
        templates = self.simple
        if self.loop_depth and self.choices.random() < 0.1:
            templates = ("if $C:\n    break", "if $C:\n    continue")
        elif depth > 0 and self.choices.random() < 0.4:
            templates = self.compound
        elif not self.loop_depth:
            templates = templates + self.outside_loops
        return self.filled(self.choices.choice(templates), depth)

    def statements(self, depth, least, most):
        return [self.statement(depth) for _ in range(min(self.choices.randint(least, most) for _ in range(2)))]

    def filled(self, template, depth=0, ty=None):
        """A statement with blocks nested so deep, or with a type an expression."""
        for letter, names in self.names.items():
            if f"${letter}" in template:
                template = template.replace(f"${letter}", self.choices.choice(names))
        children = []

        def slot(match):
            children.append(self._part(match[1], depth, is_statement=ty is None))
            return f"{{{len(children) - 1}}}"

        return Node(SLOT.sub(slot, template.replace("{", "{{").replace("}", "}}")), tuple(children), ty)

    def _part(self, sort, depth, is_statement):
        if sort not in "BO":
            return self.expression(sort, self.choices.choice((1, 1, 2)) if is_statement else depth)
        self.loop_depth += sort == "O"
        inside = block(self.statements(depth - 1, 1, 2))
        self.loop_depth -= sort == "O"
        return inside
