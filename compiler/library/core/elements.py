"""Elements that are not numbers. Each is given as a 0-d view."""

from ..primitives import Array, Value, describe, implements, kind, refuse
from ..records.scalars import load_record, store_record
from ..times.elements import load_time, store_time


@implements("hook.load_element")
def load_element(view: Array) -> Value:
    if kind(view) in "mM":
        return load_time(view)
    if kind(view) == "V":
        return load_record(view)
    refuse(f"a kernel cannot read an element of {describe(view)}", "convert it with `astype`")


@implements("hook.store_element")
def store_element(view: Array, value: Value) -> None:
    if kind(view) in "mM":
        store_time(view, value)
    elif kind(view) == "V":
        store_record(view, value)
    else:
        refuse(f"a kernel cannot store an element of {describe(view)}", "convert it with `astype`")
