"""A *tree* is a float, an array of floats, or a tuple, list, dict or instance of trees.

Its elements are numbered in order, and their derivatives lie at those places of one flat array of float64.
"""

import numpy as np

from ..core.arrays import each_index
from ..primitives import (
    Array,
    Function,
    Value,
    attribute_names,
    build,
    describe,
    dtype_of,
    get,
    implements,
    is_array,
    is_instance,
    is_number,
    is_python,
    is_writable,
    kind,
    known_order,
    members,
    put,
    refuse,
    remade,
    static_range,
    store_attribute,
    to_python,
    with_slope,
)
from .rules import is_differentiated, stopped


def is_leaf(value: Value) -> bool:
    return (is_number(value) or is_array(value)) and kind(value) == "f" and dtype_of(value).itemsize >= 4


def is_record(value: Value) -> bool:
    return len(attribute_names(value)) > 0


def is_setting(value: Value) -> bool:
    """Whether a field of an instance or a named tuple has no derivative, as a count or a name has not."""
    return (
        value is None
        or isinstance(value, (str, bytes))
        or ((is_number(value) or is_array(value)) and kind(value) in "biu")
    )


def fields_of(record: Value) -> tuple[Value, ...]:
    return tuple(getattr(record, name) for name in attribute_names(record))


def obstacle(tree: Value) -> Value:
    """What keeps a value from being a tree, if anything does. The answer is known while compiling."""
    if is_leaf(tree):
        return None
    if is_record(tree):
        return first_obstacle(tuple(each for each in fields_of(tree) if not is_setting(each)), tree)
    if isinstance(tree, tuple):
        return first_obstacle(tree, tree)
    if isinstance(tree, (list, dict)):
        return first_obstacle(tree._item_examples(), tree)
    return describe(tree)


def first_obstacle(parts: tuple[Value, ...], whole: Value) -> Value:
    for part in parts:
        for member in members(part):
            if obstacle(member) is not None:
                return obstacle(member)
    return describe(whole) if len(parts) == 0 and is_record(whole) else None


def size_of(tree: Value) -> int:
    if is_leaf(tree):
        return tree.size if is_array(tree) else 1
    size = 0
    if not is_setting(tree):
        for part in fields_of(tree) if is_record(tree) else tree.values() if isinstance(tree, dict) else tree:
            size += size_of(part)
    return size


def mapped(tree: Value, change: Function, start: int = 0, keeps_settings: bool = False) -> Value:
    """A new tree with `change(leaf, place)` for each leaf. A setting becomes None, unless it is kept."""
    if is_leaf(tree):
        return change(tree, start)
    if is_setting(tree):
        return tree if keeps_settings else None
    if is_record(tree):
        return remade(tree, mapped(fields_of(tree), change, start, keeps_settings))
    if isinstance(tree, dict):
        table = {}
        for key, part in tree.items():
            table[key] = mapped(part, change, start, keeps_settings)
            start += size_of(part)
        return table
    if isinstance(tree, list):
        items = []
        for part in tree:
            items.append(mapped(part, change, start, keeps_settings))
            start += size_of(part)
        return items
    parts = ()
    for part in tree:
        parts = (*parts, mapped(part, change, start, keeps_settings))
        start += size_of(part)
    return parts


def place_of(index: tuple[int, ...], shape: tuple[int, ...], start: int) -> int:
    place = 0
    for axis in static_range(len(shape)):
        place = place * shape[axis] + index[axis]
    return start + place


def seeded_leaf(leaf: Value, seeds: Array, start: int, changes_arrays: bool) -> Value:
    if not is_array(leaf):
        return with_slope(leaf, get(seeds, start), 1.0)

    def element(index: tuple[int, ...]) -> Value:
        return with_slope(get(leaf, index), get(seeds, place_of(index, leaf.shape, start)), 1.0)

    if changes_arrays and is_writable(leaf):
        for index in each_index(leaf.shape):
            put(leaf, index, element(index))
        return leaf
    # As a copy it has a derivative of its own, also where another argument is the same array. Most copies fuse away.
    return np.asarray(build(leaf.shape, element, known_order(leaf) or "C"))


def seeded(tree: Value, seeds: Array, start: int, changes: tuple[bool, bool]) -> Value:
    """The tree as an input, whose derivatives are in `seeds`. What the function `changes` stays the caller's own."""
    changes_arrays, changes_containers = changes
    if is_leaf(tree):
        return seeded_leaf(tree, seeds, start, changes_arrays)
    if is_setting(tree):
        return tree
    if isinstance(tree, (list, dict)):
        is_copied = not changes_containers and type(tree) in (list, dict)
        result = tree.copy() if is_copied else tree
        for key in list(tree) if isinstance(tree, dict) else range(len(tree)):
            result[key] = seeded(tree[key], seeds, start, changes)
            start += size_of(tree[key])
        return result
    parts = ()
    for part in fields_of(tree) if is_record(tree) else tree:
        parts = (*parts, seeded(part, seeds, start, changes))
        start += size_of(part)
    if not (changes_containers and is_instance(tree)):
        return remade(tree, parts) if is_record(tree) else parts
    for place in static_range(len(parts)):
        if not is_setting(parts[place]):
            store_attribute(tree, attribute_names(tree)[place], parts[place])
    return tree


def flatten(model: Value, tree: Value, flat: Array, start: int, role: str) -> None:
    """Store the elements of a tree that is to have the form of the model. Its numbers may be of any real type."""
    if is_setting(model):
        return
    if is_leaf(model):
        if not (is_number(tree) or is_array(tree)) or kind(tree) not in "biuf" or np.ndim(tree) != np.ndim(model):
            refuse(f"{role} for {describe(model)} cannot be {describe(tree)}", "give it the same form")
        if np.shape(tree) != np.shape(model):
            raise ValueError(f"{role} for an array of shape {np.shape(model)} has the shape {np.shape(tree)}")
        for index in each_index(np.shape(tree)):
            put(flat, place_of(index, np.shape(tree), start), get(tree, index) if is_array(tree) else tree)
    elif is_record(model):
        for name in attribute_names(model):
            flatten(getattr(model, name), getattr(tree, name), flat, start, role)
            start += size_of(getattr(model, name))
    else:
        if is_number(tree):
            refuse(f"{role} for {describe(model)} cannot be {describe(tree)}", "give it the same form")
        if len(tree) != len(model):
            raise ValueError(f"{role} for {len(model)} items has {len(tree)}")
        for key in (
            model
            if isinstance(model, dict)
            else range(len(model))
            if isinstance(model, list)
            else static_range(len(model))
        ):
            flatten(model[key], tree[key], flat, start, role)
            start += size_of(model[key])


def like_leaf(leaf: Value, values: Array) -> Value:
    """A 0-d array becomes a number if the leaf is one."""
    if is_array(leaf) or values.ndim > 0:
        return np.asarray(values, dtype_of(leaf))
    return to_python(get(values, ())) if is_python(leaf) else dtype_of(leaf).type(get(values, ()))


def unflattened(model: Value, flat: Array) -> Value:
    """A tree of the model's form, whose arrays of float64 are views of the flat one."""
    return mapped(model, lambda leaf, at: like_leaf(leaf, flat[at : at + size_of(leaf)].reshape(np.shape(leaf))))


@implements("kernbox.stop_gradient")
def stop_gradient(x: Value) -> Value:
    """The same values, which every derivative takes as constants. Arrays and containers are copied."""
    if is_number(x):
        return stopped(x)
    if is_array(x):
        return stopped(x) if is_differentiated() and kind(x) in "fc" else x.copy("K")
    if isinstance(x, dict):
        return {key: stop_gradient(part) for key, part in x.items()}
    if isinstance(x, list):
        return [stop_gradient(part) for part in x]
    if is_record(x):
        return remade(x, stop_gradient(fields_of(x)))
    if isinstance(x, tuple):
        return tuple(stop_gradient(part) for part in x)
    if not is_setting(x):
        refuse(f"stop_gradient cannot take {describe(x)}", "apply it to the numbers or the arrays within")
    return x
