"""Undoes what CPython does to the shape of a function, so that each piece of source is in the graph once.

These rewrites trust that the bytecode came from source. They need not be sound, because the text is verified against
a graph that they have not touched.
"""

from __future__ import annotations

from ..bytecode.graph import NOWHERE, Instruction, reachable
from ..code_objects import constant_key
from ..model import UnreadableError

# The positions of these differ between copies of one block.
_PLACELESS = frozenset({"branch", "keep", "return", "reraise", "leave_handler", "swap"})
_ENDS_STATEMENT = frozenset({"store", "store_item", "store_attribute", "pop", "return", "raise", "for", "nowhere"})


def prepare(entry: Instruction, *, trust_positions: bool) -> Instruction:
    for at in reachable(entry):
        _fuse(at)
        if at.is_fused and at.operation == "load" and not trust_positions:
            # In a generated tree all is on one line, so CPython fuses across the edge of a `try`.
            at.handler, at.unwind = at.next.handler, at.next.unwind
    for at in reachable(entry):
        if at.operation in ("enter_handler", "reraise"):
            # The two ends of a `finally` body are paired by the handler that tidies up after it.
            at.argument = at.handler
        at.handler = _statement_handler(at.handler)
    entry = _merge_copies(entry, trust_positions)
    _remove_cleanup_copies(entry)
    return entry


def scopes(at: Instruction) -> list[Instruction]:
    """The handlers of the `try` and `with` statements round an instruction, innermost first."""
    return list(at.handler.along("handler"))[:-1]


def handler_kind(handler: Instruction) -> str:
    """`with`, `except` or `finally`."""
    at = handler.next
    if at.operation == "WITH_EXCEPT_START":
        return "with"
    if at.operation == "pop":
        return "except"
    ends = _ENDS_STATEMENT | {"matches", "spin", "delete", "branch"}
    end = next(later for later in at.along("next") if later.operation in ends)
    return "except" if end.operation == "matches" else "finally"


def _statement_handler(handler: Instruction) -> Instruction:
    """Passes over handlers that only tidy up, such as those of comprehensions and of `except` clauses themselves."""
    return next(at for at in handler.along("handler") if at.operation in ("enter_handler", "nowhere"))


def _fuse(at: Instruction) -> None:
    """Makes one instruction of a fixed sequence."""
    if at.starts("swap", "copy", "compare", "branch") and (at.argument, at.next.argument) == (2, 2):
        # A link of `a < b < c`. The edge on which it fails only drops `b`, and leads where the last link's does.
        at.operation, at.argument, at.next = "link", at.after(2).argument, at.after(4)
    elif at.starts("GET_YIELD_FROM_ITER", "constant", "SEND"):
        done = at.after(2).other
        at.operation, at.next = "yield_from", done.next if done.operation == "END_SEND" else done
    elif at.starts("copy", "LOAD_SPECIAL", "swap", "swap", "LOAD_SPECIAL", "call"):
        at.operation, at.argument, at.next = "with", 2, at.after(6)  # The argument is how many slots it takes.


def _merge_copies(entry: Instruction, trust_positions: bool) -> Instruction:
    """CPython repeats a loop's test at its end, and short exit blocks wherever they are jumped to.

    Instructions are copies if they do the same thing at the same place in the source, and their successors are copies.
    """
    instructions = reachable(entry)
    groups: dict[object, list[Instruction]] = {}
    without_columns = {(at.operation, at.argument, at.line) for at in instructions if _lacks_columns(at)}
    # The arms of `x if c else x` are alike, but are not copies.
    second_arms = {at.other for at in instructions if _has_twin_arms(at)}
    for at in instructions:
        groups.setdefault((_identity(at, trust_positions, without_columns), at in second_arms), []).append(at)
    leader = {at: group[0] for group in groups.values() for at in group}
    leader[NOWHERE] = NOWHERE
    undecided = [group for group in groups.values() if len(group) > 1]
    changed = True
    while changed:
        changed = False
        remaining = []
        for group in reversed(undecided):
            parts: dict[object, list[Instruction]] = {}
            for at in group:
                handler = NOWHERE if _returns(at) else at.handler
                parts.setdefault((leader[at.next], leader[at.other], handler), []).append(at)
            changed |= len(parts) > 1
            leader.update((at, part[0]) for part in parts.values() for at in part)
            remaining += [part for part in parts.values() if len(part) > 1]
        undecided = remaining[::-1]
    for at in instructions:
        at.next, at.other = leader[at.next], leader[at.other]
        if leader[at].line != at.line:
            leader[at].line = 0
    return leader[entry]


def _returns(at: Instruction) -> bool:
    return at.operation == "return" or (at.starts("constant", "return") and at.argument is None)


def _has_twin_arms(at: Instruction) -> bool:
    one, two = at.next, at.other
    return one.operation == two.operation == "load" and (one.argument, one.line) == (two.argument, two.line)


def _lacks_columns(at: Instruction) -> bool:
    return at.operation in ("load", "store") and at.position[3] is None


def _identity(at: Instruction, trust_positions: bool, without_columns: set[tuple[str, object, int]]) -> object:
    what = at.operation, constant_key(at.argument)
    if at.operation in _PLACELESS or _returns(at):
        return what
    if at.operation == "enter_handler" or not (trust_positions or _may_be_copy(at)):
        return at
    if at.operation in ("load", "store") and (at.operation, at.argument, at.line) in without_columns:
        return what, at.line
    return what, at.position


def _may_be_copy(at: Instruction) -> bool:
    """Without positions to go by, the ends of `f(x) if c else g(x)` look like copies. Only tests are taken for them."""
    for _ in range(100):
        if at.operation == "branch" or at.operation in _ENDS_STATEMENT:
            break
        at = at.next
    return at.operation == "branch"


def _remove_cleanup_copies(entry: Instruction) -> None:
    """Every way out of `try ... finally` or `with` runs its own copy of the cleanup. Puts a `leave` in its place."""
    instructions = reachable(entry)
    kinds = {at: handler_kind(at) for at in instructions if at.operation == "enter_handler"}
    if all(kind == "except" for kind in kinds.values()):
        return
    leaves: dict[tuple[Instruction, Instruction], Instruction] = {}

    def redirect(source: Instruction, target: Instruction) -> Instruction:
        for handler in scopes(source):
            if target is NOWHERE or handler in scopes(target):
                break
            if kinds[handler] != "except":
                if (handler, target) not in leaves:
                    after = (
                        _after_exit_call(target)
                        if kinds[handler] == "with"
                        else _after_copy(handler, target, source.line)
                    )
                    leave = leaves[handler, target] = source.beside("leave", NOWHERE)
                    leave.handler = handler.handler
                    leave.next = redirect(leave, after)
                return leaves[handler, target]
        return target

    # Copies are recognised by comparison, so nothing changes until all are found.
    edges = [(at, redirect(at, at.next), redirect(at, at.other)) for at in instructions]
    for at, following, other in edges:
        at.next, at.other = following, other


def _after_exit_call(at: Instruction) -> Instruction:
    at = next(later for later in at.along("next") if later.operation != "swap")
    return at.after(5) if at.starts("constant", "constant", "constant", "call", "pop") else at


def _after_copy(handler: Instruction, copy: Instruction, line: int) -> Instruction:
    """Where a copy of a `finally` body ends: at the point where the body that handles exceptions raises again."""
    pending = [(handler.next, copy)]
    seen = {NOWHERE}
    for one, two in pending:
        if one.operation == "reraise" and one.argument is handler.argument:
            # A `return 1` that runs the cleanup first is given the cleanup's line. It belongs near `line`.
            if two.starts("constant", "return") and two.line <= max(at.line for at in seen):
                two.line = line
            return two
        if one not in seen and one.operation == two.operation:
            seen.add(one)
            pending += [(one.next, two.next), (one.other, two.other), (one.handler, two.handler)]
    raise UnreadableError(
        f"line {handler.next.line} has a `finally` that never reaches its end, which cannot be rebuilt"
    )
