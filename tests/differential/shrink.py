"""Reduces a failing program and its inputs until no single step keeps the failure."""

import dataclasses
import re


def shrink(program, inputs, still_fails):
    """`still_fails(program, inputs)` is the only thing known about the failure."""
    position, misses = 0, 0
    # Resuming at the same position, instead of at the start, spares the steps that have just failed.
    while misses < len(steps := list(_steps(program, inputs))):
        position %= len(steps)
        if _attempt(still_fails, *steps[position]):
            (program, inputs), misses = steps[position], 0
        else:
            position, misses = position + 1, misses + 1
    return program, inputs


def _attempt(still_fails, program, inputs):
    try:
        return still_fails(program, inputs)
    except (SyntaxError, NameError, ValueError, LookupError, ArithmeticError):
        # A `break` has lost its loop, a class its base, or a `raise` its function.
        return False


def _steps(program, inputs):
    for dropped in program.results if program.decorator == "njit" else ():
        yield dataclasses.replace(program, results=tuple(name for name in program.results if name != dropped)), inputs
    for part in ("body", "helpers", "driver")[: 3 if program.driver else 2]:
        for smaller in _smaller(getattr(program, part)):
            yield dataclasses.replace(program, **{part: smaller}), inputs
    words = re.findall(r"\w+", program.body.text()) + list(program.results)
    # A driver passes them all.
    words += re.findall(r"\w+", program.driver.text()) if program.driver else []
    words += [word for _, text in program.objects for word in re.findall(r"\w+", text)]
    if (used := tuple(pair for pair in program.objects if pair[0] in words)) != program.objects:
        yield dataclasses.replace(program, objects=used), inputs
    if program.modes:
        yield dataclasses.replace(program, modes=""), inputs
    for unused in (name for name, _ in program.parameters if name not in words and program.decorator == "njit"):
        yield dataclasses.replace(program, parameters=tuple(p for p in program.parameters if p[0] != unused)), inputs
    for simpler in inputs.simpler():
        yield program, simpler


def _smaller(node):
    """Trees with one part removed or replaced by a smaller one of the same type; the boldest come first."""

    def replacing(position, *children):
        return dataclasses.replace(
            node, children=(*node.children[:position], *children, *node.children[position + 1 :])
        )

    if node.template is None:
        for position, child in enumerate(node.children):
            if child.template != "return RESULTS" or position < len(node.children) - 1:
                yield replacing(position)
            yield from (replacing(position, *inner.children) for inner in child.children if inner.template is None)
    elif node.type and node.children:
        yield from (inner for inner in _descendants(node) if inner.type == node.type)
        if not node.type.rank:
            yield from (node.type.literal(value) for value in (1, 0))
    for position, child in enumerate(node.children):
        yield from (replacing(position, smaller) for smaller in _smaller(child))


def _descendants(node):
    for child in node.children:
        yield child
        yield from _descendants(child)
