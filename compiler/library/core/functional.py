"""The `functools` module. The compiler has `partial` itself."""

from ..containers.arguments import absent, as_size
from ..containers.identity import has_nan
from ..containers.mappings import OrderedDict
from ..containers.words import WORD, load, store
from ..primitives import (
    Function,
    Value,
    call_in_place_of_cache,
    call_without_effects,
    describe,
    discard,
    implements,
    instance,
    is_array,
    is_number,
    lasting_cell,
    rarely,
    read,
    type_of,
    widen,
    write,
)


@implements("functools.reduce")
def reduce(function: Function, iterable: Value, /, initial: Value = absent) -> Value:
    """A function of two arguments applied to the result so far and each item in turn."""
    if initial is not absent:
        for item in iterable:
            initial = function(initial, item)
        return initial
    if is_array(iterable) and len(iterable) > 0:
        return reduce(function, iterable[1:], iterable[0])
    # In a tuple, since an item may itself be None.
    total = None
    for item in () if is_array(iterable) else iterable:
        total = (item,) if total is None else (function(total[0], item),)
    if total is None:
        raise TypeError("reduce() of empty iterable with no initial value")
    return total[0]


def new_cache(maxsize: Value) -> Value:
    return {} if maxsize is None else OrderedDict()


def remembered(cache: Value, maxsize: Value, key: Value, compute: Function) -> Value:
    entry = cache._find(key)
    if entry != 0:
        result = cache._value(entry)
        if maxsize is not None:
            cache._move_last(entry)
        return result
    result = compute()
    cache.setdefault(key, result)
    if maxsize is not None and len(cache) > maxsize:
        cache.popitem(False)
    return result


@implements("functools.lru_cache")
def lru_cache(maxsize: Value = 128, typed: bool = False) -> Value:
    """A decorator that remembers a function's latest results."""
    if callable(maxsize):
        return lru_cache(128, typed)(maxsize)
    limit = None if maxsize is None else max(as_size(maxsize), 0)
    return lambda function: instance(Cached, __wrapped__=function, _limit=limit, _typed=typed, _cache=new_cache(limit))


@implements("functools.cache")
def cache(user_function: Function, /) -> Value:
    """A decorator that remembers all of a function's results."""
    return lru_cache(None)(user_function)


class Cached:
    """A function that was given its cache within the kernel."""

    __wrapped__: Function
    _limit: Value
    _typed: bool
    _cache: Value

    def __call__(self, /, *arguments: Value, **named: Value) -> Value:
        # To CPython a lone int is its own key, which no other kind of number finds.
        is_lone_int = len(arguments) == 1 and is_number(arguments[0]) and type(arguments[0]) is int
        given = (arguments, named)
        key = (given, describe(given) if self._typed else is_lone_int and len(named) == 0)
        return remembered(self._cache, self._limit, key, lambda: self.__wrapped__(*arguments, **named))

    def cache_clear(self) -> None:
        self._cache.clear()


@implements("functools._lru_cache_wrapper")
class CachedOutside:
    """A helper that Python has decorated. Python's cache is out of reach, so each call of a kernel has its own.

    That gives the same results only if the helper has no effects. Where Python's cache lasts for the process, as that
    of untrusted text does not, nothing that the helper takes, reads or gives may be able to change.
    """

    __wrapped__: Function
    _limit: Value
    _lasts_for: str

    def __new__(cls, function: Function, maxsize: Value) -> Value:
        return instance(cls, __wrapped__=function, _limit=maxsize, _lasts_for="call")

    def __call__(self, /, *arguments: Value, **named: Value) -> Value:
        key = (arguments, named) if len(named) else arguments
        clearings = load(lasting_cell(self.__wrapped__)[0], 0)
        cell, cache_type = lasting_cell((self.__wrapped__, type_of(key), self._limit is None))
        # The cell has one more than the number of clearings before its cache was made, and then that cache.
        if rarely(load(cell, 0) <= clearings):
            made = new_cache(self._limit)
            widen(cache_type, made)
            if load(cell, 0) > 0:
                discard(cell, WORD, cache_type)
            write(cell, WORD, cache_type, made)
            store(cell, 0, clearings + 1)

        def compute() -> Value:
            call = lambda: self.__wrapped__(*arguments, **named)
            if self._lasts_for == "call":
                return call_without_effects(call)
            return call_in_place_of_cache(call, self.__wrapped__, key)

        if rarely(has_nan(key)):
            return compute()
        return remembered(read(cell, WORD, cache_type), self._limit, key, compute)

    def cache_clear(self) -> None:
        cell = lasting_cell(self.__wrapped__)[0]
        store(cell, 0, load(cell, 0) + 1)
