"""Runs a function on objects that record what is done to them. This judges rebuilt text without reading bytecode."""

import re
import sys
import types
import zlib

_OPERATORS = "add sub mul truediv floordiv mod pow and or xor lshift rshift matmul".split()
_OTHERS = "lt le eq ne gt ge neg pos invert getitem setitem delitem contains call setattr enter".split()


class OutOfStepsError(BaseException):
    pass


class ProbeError(Exception):
    pass


class Probe:
    """Its truth, its length and whether an operation fails all follow from how it was made."""

    def __init__(self, log, origin):
        vars(self).update(log=log, number=zlib.crc32(repr(origin).encode()))

    def record(self, *event):
        self.log.append(re.sub(r"<(function|generator object) .*? at 0x\w+>", r"\1", repr((self, *event))))
        result = Probe(self.log, (len(self.log), self.log[-1]))
        if result.number % 41 == 0:
            raise ProbeError
        return result

    def __repr__(self):
        return f"#{self.number}"

    def __hash__(self):
        return self.number

    def __bool__(self):
        return self.number % 5 < 3

    def __format__(self, specification):
        return repr(self.record("format", specification))

    def __getattr__(self, name):
        return (lambda: ["k"]) if name == "keys" else self.record("attribute", name)

    def __iter__(self):
        return (self.record("element") for _ in range(2 + (self.number % 4 == 0)))

    def __exit__(self, kind, *_):
        return kind is not OutOfStepsError and self.record("exit", kind)


for _name in [*_OTHERS, *(prefix + operator for operator in _OPERATORS for prefix in ("", "r", "i"))]:
    setattr(Probe, f"__{_name}__", lambda self, *values, _name=_name, **named: self.record(_name, values, named))


def trace(code, seed):
    """Everything that the function does, or `None` if it runs for too long. It must have no bare `except`."""
    log = []
    namespace = {"g": Probe(log, "g"), "np": Probe(log, "np"), "E": ProbeError}
    steps = iter(range(400))

    def count(*_):
        if next(steps, None) is None:
            raise OutOfStepsError
        return count

    previous = sys.gettrace()
    sys.settrace(lambda frame, *_: count if frame.f_code.co_filename == code.co_filename else None)
    try:
        result = types.FunctionType(code, namespace)(*(Probe(log, (seed, index)) for index in range(code.co_argcount)))
        result = list(result) if code.co_flags & 0x20 else result
        namespace["g"].record("result", result)
    except Exception as error:
        log.append(type(error).__name__)
    except OutOfStepsError:
        return None
    finally:
        sys.settrace(previous)
    return log if next(steps, None) is not None else None
