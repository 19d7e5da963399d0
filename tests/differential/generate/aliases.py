"""Instances, lists and dicts that are passed twice, hold each other and change through any of their names."""

from ..tree import Program, Type, block, statement
from .grammar import Grammar
from .unions import CHOOSE, CONTROL, PLAIN_TESTS, SIZES

FIELDS = "    value: int\n    items: list\n    link: object = None\n"
INIT = (
    "    def __init__(self, value, items, link=None):\n        self.value, self.items, self.link = value, items, link\n"
)
METHODS = "    def bump(self, step):\n        self.value += step\n        return self"
CLASSES = {
    "plain": f"class Cell:\n{INIT}{METHODS}",
    "slots": f"class Cell:\n    __slots__ = ('value', 'items', 'link')\n{INIT}{METHODS}",
    "dataclass": f"@dataclasses.dataclass(eq=False)\nclass Cell:\n{FIELDS}{METHODS}",
    "derived": f"class Base:\n{INIT}{METHODS}\nclass Cell(Base):\n    def bump(self, step):\n"
    "        self.items.append(step)\n        return super().bump(step + 1)",
}
HELPERS = (
    CHOOSE,
    "def following(cell):\n    return cell if cell.link is None else cell.link",
    "def linked(cell, other):\n    cell.link = other\n    return cell",
    "def last(items):\n    return items[-1] if items else 0",
    "def move(source, target):\n    if source:\n        target.append(source.pop(0))",
)
# Which of them are one object depends on the inputs, so one compiled kernel meets both cases.
GIVEN = {
    "s": ("[k, m]", "[k, m]", "list(range(m % 3))"),
    "t": ("s", "s if k % 2 else [m]", "[n] if m % 2 else s", "[]"),
    "rows": ("[s, t]", "[s] * 2", "[[k], t, [k]]"),
    "d": ("{0: s, 1: [k]}", "{0: rows[0], k: t}"),
    "e": ("d", "d if m % 2 else dict(d)", "{2: t}"),
    "p": ("Cell(k, s)", "Cell(k, [m])", "Cell(k, t, Cell(m, t))"),
    "q": ("p", "p if n % 2 else Cell(m, p.items)", "Cell(m, t, p)", "linked(p, Cell(n, s, p)).link", "linked(p, p)"),
    "cells": ("[p, q]", "[q, Cell(0, s), q]"),
}
# `$N` is an instance, `$L` a list of numbers, `$D` a dict of such lists and `$V` a number.
FORMS = {
    "N": (
        *("following($N)", "cells[$K % len(cells)]", "$N if $C else $N", "Cell($V, $L)", "Cell($V, $L, $N)"),
        *("$N.bump($V)", "choose($C, $N, $N)", "$N.link or $N", "linked($N, $N)", "($N, $N)[i % 2]"),
    ),
    "L": (
        *("$N.items", "$N.items", "rows[$K % len(rows)]", "$D.get($K, $L)", "$D.setdefault($K, $L)", "[$V]", "$L[:]"),
        *("$L if $C else $L", "$L or $L", "($L + $L)[:3]", "max($L, $L, key=len)", "choose($C, $L, $L)"),
    ),
    "D": ("$D if $C else $D", "dict($D)", "{$K: $L}"),
    "V": (
        "$N.value",
        "$N.value",
        "len($L)",
        "last($L)",
        "sum($L)",
        "len($D)",
        "$V + $V",
        "$N.value - $N.bump(1).value",
    ),
    "C": ("$N is $N", "$L is $L", "$D is not $D", "$N.link is None", "$V > $V", "$L == $L", "$N in cells", "$K in $D"),
}
CHANGES = (
    *("$N.value = $V", "$N.value += $V", "$N.items = $L", "$N.link = $N", "$N.link = None", "$N.items += [$V]"),
    *("$L.append($V)", "$L.append($V)", "$L.reverse()", "$L.sort()", "$L.clear()", "$L[:1] = [$V, $V]", "move($L, $L)"),
    *("$l.extend($L[:2])", "$l += [$V]", "if $l:\n    $l[0] += $V", "rows[$K % len(rows)] = $L", "rows.append($L)"),
    *("$D[$K] = $L", "$D.pop($K, None)", "$D.update($D)", "cells.append($N)", "cells[0] = $N", "cells.reverse()"),
    *("$n = $N", "$l = $L", "d = $D", "p, q = q, $N", "p.items, q.items = q.items, p.items", "a[i] = $V"),
    *("answers.append($C)", "answers.append($V)", "answers.append($V)", "if $C:\n    raise KeyError"),
    *("if $C:\n    return $N", "if $C:\n    return $L, $L"),
    "for i in range(m % 5):\n    p.value += 1\n    total += q.value",
    "for i in range(m % 5):\n    t.append(i)\n    total += len(s)",
)
COMPOUND = (
    *CONTROL[:-1],
    *("for $n in cells[:3]:\n$O", "for $l in rows[:3]:\n$O", "for $l in list($D.values())[:3]:\n$O"),
    *("try:\n$B\nexcept KeyError:\n$B", "try:\n$B\nfinally:\n$B"),
)


def aliases(choices):
    kind = choices.choice((*CLASSES, "dataclass"))
    forms = FORMS | {"N": FORMS["N"] + ("dataclasses.replace($N, value=$V)",) * (kind == "dataclass")}
    writer = Grammar(
        choices,
        leaves={
            "N": "pq",
            "L": "st",
            "D": "de",
            "V": ("k", "m", "i", "7", choices.choice(("1", "1", "0.5", "a[i]"))),
            "K": ("0", "1", "k", "i"),
            "C": PLAIN_TESTS,
        },
        forms=forms,
        simple=CHANGES,
        compound=COMPOUND,
        names={"n": "pq", "l": "st"},
    )
    objects = [(name, choices.choice(texts)) for name, texts in GIVEN.items()]
    # The kernel makes the last few itself.
    count = choices.choice((0, 2, 5, 6, 7, 8, 8, 8))
    made = [writer.filled(f"{name} = {text}") for name, text in objects[count:]]
    start = statement("i, total, answers = 0, 0, []")
    body = block([*made, start, *writer.statements(2, 2, 4), statement("return RESULTS")])
    helpers = block(map(statement, ("import dataclasses", CLASSES[kind], *HELPERS)))
    results = ("total", "answers", *(name for name in GIVEN if choices.random() < 0.5))
    return Program(
        "njit",
        (("a", Type("int64", rank=1)), *SIZES),
        helpers,
        body,
        results,
        objects=tuple(objects[:count]),
        # It takes no instance of a plain class from outside.
        suits_a_sandbox=kind == "dataclass" or count <= list(GIVEN).index("p"),
    )
