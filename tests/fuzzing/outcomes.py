"""What counts as an acceptable answer to bad input."""

import re

import kernbox as kb

MOST_LINES = 12
LONGEST_LINE = 1200
OUR_FAULT = r"internal error|the compiler failed|fault in kernbox|library/"


class Finding(Exception):
    """An answer that is not acceptable."""


def check_refusal(error):
    report = str(error)
    if error.code in ("internal", "library") or re.search(OUR_FAULT, report):
        raise Finding(report)
    if not error.hint:
        raise Finding(f"a refusal has no hint\n{report}")
    lines = report.split("\n")
    if len(lines) > MOST_LINES or max(map(len, lines)) > LONGEST_LINE:
        raise Finding(f"a refusal is too long\n{report}")
    return "refused"


def outcome_of(call):
    """How a call of a kernel ended. An error that has no frame at a line of the kernel is not the kernel's own."""
    try:
        call()
    except kb.CompileError as error:
        return check_refusal(error)
    except (kb.TimeLimitExceeded, MemoryError, RecursionError):
        return "stopped"
    except kb.KernelError as error:
        # A sandbox does not let its text raise KeyboardInterrupt or SystemExit in the caller.
        if str(error).startswith("the kernel raised"):
            return "raised"
        raise
    except (Exception, KeyboardInterrupt) as error:
        if _innermost_file(error).startswith("<") and _innermost_file(error) != "<string>":
            return "raised"
        if isinstance(error, TypeError | ValueError | OverflowError) and re.search(_BAD_CALL, str(error)):
            return "called wrongly"
        raise
    return "returned"


_BAD_CALL = r"\(\) (missing|takes|got|argument)|argument|broadcast|dimension|input types|operands|[Cc]annot cast"


def _innermost_file(error):
    frame = error.__traceback__
    while frame.tb_next:
        frame = frame.tb_next
    return frame.tb_frame.f_code.co_filename
