"""`warnings.warn`."""

import operator

from ..primitives import Value, describe, host, implements, refuse, type_of


@implements("warnings.warn")
def warn(message: Value, category: Value = None, stacklevel: Value = 1) -> None:
    """Issue a warning from the kernel's line, or raise it if a filter says so."""
    kind = type(message) if isinstance(message, Warning) else UserWarning if category is None else category
    if not isinstance(kind, type) or not issubclass(kind, Warning):
        refuse(f"the category must be a subclass of Warning, not {describe(kind)}", "pass one such as `RuntimeWarning`")
    # A constant would have no words for the loader of an exported module to read.
    text = str(message).item()
    if host("warnings.warn", type_of(False), text, kind, operator.index(stacklevel)):
        raise message if isinstance(message, Warning) else kind(message)
