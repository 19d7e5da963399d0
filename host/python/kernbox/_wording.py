"""Helps to word messages."""

_LONGEST_LINE = 1000


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def readable(message: str) -> str:
    """A message quotes names, types and source, which can be of any length and hold a terminal's control codes."""
    return "\n".join(_escaped(_clipped(line)) for line in message.split("\n"))


def _clipped(line: str) -> str:
    """What a line says of its quotation is at its ends."""
    keep = _LONGEST_LINE // 3
    return line if len(line) <= _LONGEST_LINE else f"{line[:keep]} ... {line[-keep:]}"


def _escaped(line: str) -> str:
    return "".join(each if each.isprintable() or each == "\t" else repr(each)[1:-1] for each in line)
