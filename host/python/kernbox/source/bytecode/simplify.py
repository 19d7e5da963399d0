"""Brings an instruction graph to one form, whichever of its own shortcuts CPython happened to take.

Like CPython's optimiser, this assumes that testing one value twice in a row gives the same answer.
"""

from __future__ import annotations

from .graph import Instruction


def simplify(instructions: list[Instruction], *, canonical: bool) -> Instruction:
    """Rewrites `instructions` in place, and returns the entry."""
    for at in instructions:
        at.next, at.other, at.handler = _landing(at.next), _landing(at.other), _landing(at.handler)
    # Backwards, so that each rule sees what follows in its final form.
    for at in reversed(instructions):
        following = at.next
        if at.operation == "not" and _is_plain_branch(following):
            _become_branch(at, following.other, following.next)
        elif at.operation == "copy" and at.argument == 1 and _is_plain_branch(following):
            _become_branch(at, _kept(at, following.next, truth=True), _kept(at, following.other, truth=False))
        elif canonical and _gives_bool(at) and following.starts("not", "not"):
            at.next = following.after(2)
    return _landing(instructions[0])


def _landing(at: Instruction) -> Instruction:
    """The first instruction from `at` that does something. In `while True: pass` none does, and one is made to."""
    seen = set()
    while at.operation == "nothing":
        if at in seen:
            at.operation, at.next, at.handler = "spin", at, _landing(at.handler)
            break
        seen.add(at)
        at = at.next
    return at


def _gives_bool(at: Instruction) -> bool:
    return at.operation == "not" or (at.operation == "compare" and at.argument in ("is", "in"))


def _is_plain_branch(at: Instruction) -> bool:
    return at.operation == "branch" and "keep" not in (at.next.operation, at.other.operation)


def _become_branch(at: Instruction, if_true: Instruction, if_false: Instruction) -> None:
    at.operation, at.argument, at.next, at.other = "branch", None, if_true, if_false


def _kept(branch: Instruction, target: Instruction, *, truth: bool) -> Instruction:
    """Where a branch goes if `target` expects the tested value on the stack."""
    if target.operation == "pop":
        return target.next
    if target.operation == "branch":
        return target.next if truth else target.other
    return branch.beside("keep", target)
