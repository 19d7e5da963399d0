"""Elements that are not numbers. Each is given as a 0-d view."""

from ..primitives import Array, Value, implements, kind
from ..records.scalars import load_record, store_record
from ..text.arrays import load_text, store_text
from ..times.elements import load_time, store_time


@implements("hook.load_element")
def load_element(view: Array) -> Value:
    if kind(view) in "mM":
        return load_time(view)
    if kind(view) == "V":
        return load_record(view)
    return load_text(view)


@implements("hook.store_element")
def store_element(view: Array, value: Value) -> None:
    if kind(view) in "mM":
        store_time(view, value)
    elif kind(view) == "V":
        store_record(view, value)
    else:
        store_text(view, value)
