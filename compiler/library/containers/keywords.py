"""Dicts as the keywords of a call. A function of the library gets its `**` as a tuple of pairs."""

from ..primitives import Value, describe, implements, is_never, refuse

# In a pair, the name of a dict with further keywords.
MAPPING = "**"


def add_keywords(mapping: Value, pairs: Value) -> None:
    for name, value in pairs:
        if name == MAPPING:
            mapping.update(value)
        else:
            mapping[name] = value


@implements("hook.collect_keywords")
def collect(pairs: Value) -> Value:
    mapping: dict[str, Value] = {}
    for name, value in pairs:
        for each, item in value.items() if name == MAPPING else ((name, value),):
            add_new(mapping, each, item)
    return mapping


def add_new(mapping: Value, name: str, value: Value) -> None:
    if name in mapping:
        raise TypeError(f"got multiple values for keyword argument '{name}'")
    mapping[name] = value


@implements("hook.as_keywords")
def as_keywords(mapping: Value) -> Value:
    """None for a dict that stays empty."""
    if not isinstance(mapping, dict):
        refuse(f"`**` needs a dict, not {describe(mapping)}", "make a dict of it")
    if is_never(mapping.key_type):
        return None
    for name in mapping:
        if not isinstance(name, str):
            raise TypeError("keywords must be strings")
    return mapping


@implements("hook.merge_keywords")
def merge(first: Value, second: Value) -> Value:
    return collect(((MAPPING, first), (MAPPING, second)))


@implements("hook.split_keywords")
def split(mapping: Value, names: Value) -> Value:
    """The items with these names, and the others."""
    named = {name: value for name, value in mapping.items() if name in names}
    return named, {name: value for name, value in mapping.items() if name not in names}


@implements("hook.require_keywords")
def require_known(mapping: Value, names: Value, function: str) -> None:
    for name in mapping:
        if name not in names:
            raise TypeError(f"{function}() got an unexpected keyword argument '{name}', or a second value for it")


@implements("hook.keyword_or")
def keyword_or(mapping: Value, name: str, defaults: Value, function: str) -> Value:
    if name in mapping:
        return mapping[name]
    for default in defaults:
        return default
    raise TypeError(f"{function}() missing a required argument: '{name}'")
