"""Turns a failure into the shortest text that reproduces it."""

from .judge import Judge, curing_passes
from .shrink import shrink


def minimal_report(program, inputs, failure):
    def still_fails(program, inputs):
        found = Judge(program).failure(inputs)
        return bool(found) and found.kind == failure.kind

    program, inputs = shrink(program, inputs, still_fails)
    return report(program, inputs, Judge(program).failure(inputs))


def report(program, inputs, failure):
    notes = [failure.kind, failure.description]
    if cures := curing_passes(program, inputs):
        notes.append(f"cured by disabling: {', '.join(cures)}")
    comments = "".join(f"# {line}\n" for line in "\n".join(notes).splitlines())
    setting = [f"{name} = {text}\n" for name, text in program.objects]
    setting += [f"np.seterr({program.modes})\n"] if program.modes else []
    return comments + program.decorated(program.text()) + inputs.text(program.parameters) + "".join(setting)
