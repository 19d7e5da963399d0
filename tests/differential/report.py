"""Turns a failure into the shortest text that reproduces it."""

import dataclasses
import time

from .judge import Judge, curing_passes
from .shrink import shrink
from .variants import Variants


def minimal_report(program, inputs, failure, seconds):
    """Shrinks for at most about so much processor time."""
    deadline, variants = time.process_time() + seconds, Variants(sandboxed="sandboxed" in failure.kind)

    def still_fails(program, inputs):
        nonlocal failure
        found = time.process_time() < deadline and Judge(program, variants=variants).failure(inputs)
        if is_alike := bool(found) and found.kind == failure.kind:
            failure = found
        return is_alike

    program, inputs = shrink(program, inputs, still_fails)
    if cures := "against" in failure.kind and curing_passes(program, inputs, variants):
        description = f"{failure.description}\ncured by disabling: {', '.join(cures)}"
        failure = dataclasses.replace(failure, description=description)
    return report(program, inputs, failure)


def report(program, inputs, failure):
    notes = [failure.kind, failure.description]
    comments = "".join(f"# {line}\n" for line in "\n".join(notes).splitlines())
    setting = [f"{name} = {text}\n" for name, text in program.objects]
    setting += [f"np.seterr({program.modes})\n"] if program.modes else []
    setting += [program.driver_text()] if program.driver else []
    return comments + program.decorated(program.tidy_text()) + inputs.text(program.parameters) + "".join(setting)
