"""What the compiler itself provides to the library. Everything else is built from these.

Library code is inlined and partly evaluated. Types, ranks, dtypes, tuple lengths, `None` and literals are known
while compiling, a branch on them is decided then, and the other side is never compiled. A `for` over a tuple is
unrolled, and `tuple(... for ... in a_tuple)` builds a tuple.

No parameter is ever a union: the function is compiled for each member in turn. An item of a tuple or a container may be
one. Where paths meet, numbers are promoted to one type, except in the parts that `lower/calls/inline.rs` lists. Any
other values make a union, so a function may return an array of one dtype or rank on one path and of another elsewhere.
"""

from collections.abc import Callable, Iterator
from typing import Any, NoReturn, TypeVar

# Annotations are for the reader. The compiler infers types afresh for every call.
Value = Any
Scalar = Any
Array = Any
DType = Any
Buffer = Any
Type = Any
Function = Any

_Entry = TypeVar("_Entry")

# Declaring entries

def implements(*names: str) -> Callable[[_Entry], _Entry]:
    """Register a function, class or constant-valued property under qualified names, such as `numpy.sum`.

    `ndarray.sum`, `number.conjugate`, `tuple.index`, `dtype.name` and `ufunc.reduce` name methods of the compiler's
    own kinds of value. Put `@property` beneath for an attribute, as with `numpy.pi` or `ndarray.T`.
    """

def ufunc(*names: str) -> Callable[[_Entry], _Entry]:
    """Register a function of scalars that also broadcasts over arrays and takes `out=`, `where=` and `dtype=`.

    It receives scalars as they were given, Python's or NumPy's, so it starts with `promote` or `inexact`.
    """

def kernel_math(function: _Entry) -> _Entry:
    """Mark a pure function of numbers that is compiled once per module and inlined only into hot loops.

    It must not raise, allocate or store.
    """

def outlined(function: _Entry) -> _Entry:
    """Compile a function once for each combination of argument types instead of inlining it."""

def assigns_once(function: _Entry) -> _Entry:
    """Mark a function whose loops store each element once, after reading it, so that `a += b` can fuse."""

def ends_at_stop(function: _Entry) -> _Entry:
    """Mark a generator that ends if a function which it calls raises StopIteration, as Python's `map` does."""

def as_written(function: _Entry) -> _Entry:
    """Mark a function whose operators stand for the user's, so that they mind an integer that overflows."""

def instance(cls: Type, **fields: Value) -> Value:
    """An object of a library class, for its `__new__` to return. Fields never change; keep state in a buffer.

    Classes may inherit, and have methods, properties, static methods and Python's special methods. Three are
    particular to the library: `__item__(position)` is `__getitem__` for a position that is known to be in range, which
    `zip`, `reversed` and unpacking use; `__cast__(dtype)` converts to a number that is stored in an array; and
    `__getattr__` and `__setattr__` get the name as a constant. `__iter__` returns a generator or `counted`.
    """

# Questions answered while compiling

def refuse(message: str, hint: str) -> NoReturn:
    """Stop with a CompileError at the user's line. F-strings of constants and of `describe(value)` are constant."""

def give_up(exception: BaseException) -> NoReturn:
    """Raise where Python would not have. No `except` in the kernel catches it, as that would change the answer."""

def float_modes() -> int:
    """What `np.errstate` asks for here, as `core/float_errors.py` reads it; 0 if every error is ignored."""

def require_followed(value: Value, name: str) -> None:
    """Refuse an instance of a user's class that has changed this attribute's meaning in a way that kernels miss."""

def describe(value: Value) -> str:
    """The value's type, in the user's terms."""

def is_constant(value: Value) -> bool:
    """Whether the value is known while compiling."""

def is_number(value: Value) -> bool:
    """Whether it is a Python or NumPy bool, integer, float or complex scalar."""

def is_python(value: Value) -> bool:
    """Whether it is Python's own bool, int, float or complex."""

def is_instance(value: Value) -> bool:
    """Whether it is an instance of a plain class, a dataclass or a `jitclass`."""

def class_kind(value: Value) -> str:
    """Of a user's class, "named tuple", "enum", "flag" or "other". It is empty for any other value."""

def written_methods(value: Value) -> tuple[str, ...]:
    """The special methods that the user has written for its class."""

def is_array(value: Value) -> bool: ...
def members(value: Value) -> tuple[Value, ...]:
    """A value of each type that a union may have, good only for asking about the type; or else just the value."""

def promoted(value: Value) -> Value:
    """The value with each union of numbers in it, also within tuples, converted to one type that holds them all."""

def unwrap(value: Value) -> Value:
    """The value as arithmetic sees it: an IntEnum's number. A union that turns out None raises TypeError."""

def raises_errors(*values: Value) -> bool:
    """Whether an operation on these raises as Python does: all are Python scalars, and the error model is Python's."""

def follows_numba() -> bool:
    """Whether the user's function has `dialect="numba"`. The library's own operators keep NumPy's rules."""

def raises_on_overflow() -> bool:
    """Whether the user's Python ints must not wrap. The library's own do all the same, unless it is `as_written`."""

def overflow() -> NoReturn:
    """Raise the OverflowError for a Python int that does not fit in 64 bits."""

def is_sandboxed() -> bool:
    """Whether the module is for a sandbox or for export."""

def is_portable() -> bool:
    """Whether the module is for export, so that it must do without host routines wherever it can."""

def lets_python_run() -> bool:
    """Whether the kernel has a callback, or gives Python a generator."""

def is_in_loop() -> bool:
    """Whether this is in a loop, or in a function that stays a call. A host routine keeps that from vectorising."""

def may_be_in_prange() -> bool:
    """Whether threads may share a loop around this. A host routine counts there as reading the whole of each buffer."""

def is_parallel() -> bool:
    """Whether the user's function has `parallel=True`, so that the library's outermost loops may run on threads."""

def kind(value: Value) -> str:
    """`dtype.kind` of a scalar, an array or anything that names a dtype."""

def dtype_of(value: Value) -> DType:
    """The dtype, in native byte order, of a scalar, an array or anything that names a dtype."""

def canonical_dtype(value: Value) -> DType:
    """`dtype_of`, and for a record what NumPy joins it as: native and without gaps."""

def abi(name: str) -> int:
    """A constant of `compiler/src/interface/layout.rs`."""

def numpy_release() -> int:
    """The minor number of the NumPy 2 whose behaviour a kernel follows."""

def python_release() -> int:
    """The minor number of the Python 3 whose behaviour a kernel follows."""

def dtype_details(dtype: DType) -> Value:
    """`(unit, count)` of a datetime or timedelta, or a `(name, dtype, offset, shape)` for each field of a record."""

def layout(array: Array) -> str:
    """What is known of the strides: "C", "F", "rows" (the last axis is contiguous) or "any"."""

def leans_to_fortran(array: Array) -> bool:
    """Whether loops had better run along the first axis. Unlike `layout`, it promises nothing."""

def known_order(array: Array) -> str | None:
    """The letter "C" or "F" if the axes are known to be in that order, with or without gaps."""

def public_attribute(owner: Value, path: str) -> Value:
    """The attribute with a constant dotted name that the user gave."""

def column_of(table: Value, key: str) -> Value:
    """What the embedder has for a constant key. A table is passed with only those that the kernel asks for."""

def note(value: Value) -> None: ...
def noted_by(run: Function) -> tuple[Value, ...]:
    """What `run()` would `note` anywhere in its code, with None for all that is not constant. It is not called."""

def code_points(text: str) -> tuple[int, ...]:
    """The characters of a constant string, as constants."""

def embedder_value(name: str, default: Value = ...) -> Value:
    """What the embedder's resolver gives for a name that no Python code can spell, or the default; else refused."""

def static_range(*bounds: int) -> tuple[int, ...]:
    """`tuple(range(...))` of constants, for a loop that is unrolled."""

# Numbers

def promote(*values: Scalar) -> Any:
    """The arguments as NumPy scalars of their common type by NEP 50: a tuple, or one value for one argument."""

def inexact(*values: Scalar) -> Any:
    """Like `promote`, but to the float or complex type in which NumPy computes `np.sin` or `np.hypot` of them."""

def cast(value: Scalar, dtype: DType) -> Scalar:
    """Convert as `astype` does, without checks, to a NumPy scalar. Floats out of an integer's range saturate."""

def coerce(value: Scalar, dtype: DType) -> Scalar:
    """Convert as storing to an array's element does, raising if an integer does not fit."""

def to_python(value: Scalar) -> Scalar:
    """The Python scalar of the same value, like `.item()`."""

def bitcast(value: Scalar, dtype: DType) -> Scalar:
    """The same bits as another integer or float type of the same size. Not for float16."""

def make_complex(real: Scalar, imaginary: Scalar) -> Scalar:
    """A complex64 from float32 parts, or a complex128 from float64 parts."""

def select(condition: Scalar, if_true: Value, if_false: Value) -> Value:
    """A conditional expression that evaluates both sides and never branches."""

def rarely(condition: Scalar) -> bool:
    """The condition, marked as almost never true. Vector code leaves such a branch to scalar code."""

def lookup(table: tuple[Scalar, ...], index: Scalar, dtype: DType) -> Scalar:
    """`table[index]` of a constant tuple that is stored as `dtype`. The index must be in range in every lane."""

# One instruction each, on float32 or float64. They keep their argument's type.

def fma(a: Scalar, b: Scalar, c: Scalar) -> Scalar:
    """`a * b + c`, rounded once."""

def sqrt(x: Scalar) -> Scalar: ...
def floor(x: Scalar) -> Scalar: ...
def ceil(x: Scalar) -> Scalar: ...
def trunc(x: Scalar) -> Scalar: ...
def rint(x: Scalar) -> Scalar: ...
def fabs(x: Scalar) -> Scalar: ...
def copysign(magnitude: Scalar, sign: Scalar) -> Scalar: ...

# One instruction each, on integers. They keep their argument's type.

def quotient(a: Scalar, b: Scalar) -> Scalar:
    """Division that rounds toward zero. `b` must not be 0, nor -1 with the most negative `a`."""

def remainder(a: Scalar, b: Scalar) -> Scalar:
    """The remainder of `quotient`. `b` must not be 0."""

def count_ones(x: Scalar) -> Scalar: ...
def leading_zeros(x: Scalar) -> Scalar: ...
def trailing_zeros(x: Scalar) -> Scalar: ...

# Loops

def counted(start: int, stop: int, regroup: bool = False, independent: bool | None = None) -> Iterator[int]:
    """The loop `range(start, stop)`. With `regroup`, its floating-point sums may be added in any order.

    A constant `independent` makes it a `prange` with that argument.
    """

def take_over(generator: Value) -> Value:
    """The generator, which counts as used. Until one has begun, its `fields` start with its function and arguments."""

def resumable(iterator: Value) -> Value:
    """The iterator in a form that any loop can go on with. A generator gets there anyway, but in a further round."""

def resume(generator: Value, is_closing: bool) -> tuple[Value] | None:
    """Go on with a `resumable` generator, or close it. Gives a tuple of its next item, or None once it has ended."""

def call_body(kernel: Function, *arguments: Value) -> Value:
    """Call a ufunc's or gufunc's own function, without broadcasting."""

# Arrays

def allocate(size: int, zeroed: bool) -> Buffer: ...
def buffer_of(array: Array) -> Buffer: ...
def same_buffer(first: Buffer, second: Buffer) -> bool:
    """Different buffers share no byte. For one that was just made, the answer is known while compiling."""

def offset_of(array: Array) -> int:
    """Bytes from the start of the buffer to the array's first element."""

def is_writable(array: Array) -> bool: ...
def new_array(shape: tuple[int, ...], dtype: DType, zeroed: bool = False, order: str = "C") -> Array:
    """A new contiguous array. It raises ValueError for a negative or overflowing size."""

def make_view(
    buffer: Buffer,
    offset: int,
    shape: tuple[int, ...],
    strides: tuple[int, ...] | str,
    dtype: DType,
    writable: bool,
) -> Array:
    """An array over a buffer, with strides in bytes or contiguous in order "C" or "F". Nothing is checked."""

def known_contiguous(array: Array, order: str) -> Array:
    """The same object, whose type says that it is contiguous in order "C" or "F". Nothing is checked."""

def build(shape: tuple[int, ...], element: Function, order: str | tuple[int, ...] = "C") -> Array:
    """A new array of `element(index_tuple)`, which must not store. It fuses into the loops that read it.

    The order is "C", "F", or the axes from the slowest to the fastest.
    """

def elementwise(function: Function, *operands: Value) -> Array:
    """`build` of a function of scalars over arrays and scalars, which are broadcast together."""

def broadcast_shape(*operands: Value) -> tuple[int, ...]:
    """The shape to which arrays and scalars broadcast; ValueError if there is none."""

def broadcast_step(length: int, full: int, is_fastest: bool) -> int:
    """What to multiply an index by: 0 if an axis of `length` is stretched to `full`, and otherwise 1."""

def position(index: Value, length: int, message: str) -> int:
    """An index counted from the start. Out of range it raises IndexError with `message.format(index, length)`.

    Loops can be versioned to drop this check, unlike one that is written with `if`.
    """

def slice_bounds(bounds: slice, length: int) -> tuple[int, int, int]:
    """The start, step and number of items of a slice of a sequence of this length."""

def get(array: Array, index: int | tuple[int, ...]) -> Value:
    """`array[index]` with no check and no negative indices. Fewer indices than axes give a view."""

def put(array: Array, index: int | tuple[int, ...], value: Scalar) -> None:
    """`array[index] = value` with no check of the index or of `writeable`, converting as `cast` does."""

def note_stored(array: Array, value: Value) -> None:
    """Count the value among those that `put` got, from which a gufunc infers its outputs' dtypes. It emits no code."""

def expect(value: int, usual: int) -> int:
    """The value, with a hint that loops are worth specialising for the constant `usual`."""

# Containers. An item takes `word_size(item_type)` bytes: eight for each of its words.

def type_of(value: Value) -> Type: ...
def type_variable() -> Type:
    """A type to be inferred from the calls of `widen`, distinct for each place in the user's code."""

def widen(item_type: Type, value: Value) -> None:
    """Make a type variable hold the value too. For a fixed type, refuse a value that it cannot hold."""

def is_never(item_type: Type) -> bool:
    """Whether the type has no values, as for the items of a list to which nothing is added."""

def convert(value: Value, item_type: Type) -> Value:
    """The value as a type that holds it."""

def example(item_type: Type) -> Value:
    """A value of the type with all its words zero, good for asking about the type."""

def word_size(item_type: Type) -> int: ...
def read(buffer: Buffer, offset: int, item_type: Type) -> Value:
    """The item at a byte offset. Code after a read of a type that has no values is unreachable."""

def write(buffer: Buffer, offset: int, item_type: Type, value: Value) -> None:
    """Store an item. The buffer keeps alive any buffers within it, until `discard`."""

def discard(buffer: Buffer, offset: int, item_type: Type) -> None:
    """Let go of the buffers within an item that is about to be overwritten or dropped."""

def keep(buffer: Buffer) -> None:
    """Make a container one that Python gets a handle to, and not a copy of."""

def read_raw(buffer: Buffer, offset: int, dtype: DType) -> Scalar:
    """A number stored as an array element is."""

def write_raw(buffer: Buffer, offset: int, value: Scalar) -> None: ...
def resize(buffer: Buffer, size: int) -> None:
    """Change an allocated buffer's size in place. New bytes are zero."""

def note_view(buffer: Buffer) -> bool:
    """Note that the user gets an array over a bytearray. True if `is_viewed` may miss it."""

def is_viewed(buffer: Buffer) -> bool | None:
    """Whether a variable of the user's holds an array over this bytearray; None if the kernel makes no such array."""

def likely_constant(value: int) -> int | None:
    """What the value is if each word that it was read from holds what was plainly stored there last. Check it."""

def lasting_cell(key: Value) -> tuple[Buffer, Type]:
    """For a constant key, 64 bytes that are zero when the kernel is called, and a type variable."""

def call_if_reached(function: Function) -> Value:
    """Call it. If it cannot be compiled, that is an error only once the call is reached."""

def call_without_effects(function: Function) -> Value:
    """Its result. It is refused if it prints, draws or stores to a global."""

def call_in_place_of_cache(function: Function, helper: Function, key: Value) -> Value:
    """As `call_without_effects`. It is refused too if the key, the result or a global that it reads can change."""

def constant_data(text: str | bytes) -> Array:
    """A read-only array of a constant's code points (uint32) or bytes (uint8)."""

def identity_of(value: Value) -> int:
    """Which object a float, a complex number or a time is in Python.

    It is 2, 3 or 4 for the `nan` of NumPy, `math` or `cmath`, and 0 if unknown. It is a negative constant of its own
    if the value is new: made within the innermost open loop, and not yet stored or met with another where paths meet.
    """

def fields(value: Value) -> tuple[Value, ...]:
    """The fields of an object or the items of a tuple. Of a user's instance, those that decide its hash."""

def host(name: str, result_type: Type, *arguments: Value) -> Value:
    """Call a host routine. `result_type` may be None."""

def store_attribute(owner: Value, name: str, value: Value) -> None:
    """`object.__setattr__` of a user's instance."""

def attribute_names(value: Value) -> tuple[str, ...]:
    """Those of a plain instance or a named tuple, as constants; none for any other value."""

def remade(value: Value, parts: tuple[Value, ...]) -> Value:
    """Another of its class, with these for its `attribute_names`. No code of the class runs."""

# Derivatives. `derivatives/rules.py` builds on these. From `one_level_down` on, they exist only within `differentiate`.

def derivative_mode() -> str | None:
    """That of the innermost derivative around this code: "forward" or "reverse"."""

def differentiate(mode: str, function: Function) -> Value:
    """The first of the two things that `function()` gives. The second is how often to run it backwards."""

def effects_of(function: Function, arguments: tuple[Value, ...]) -> tuple[bool, tuple[tuple[bool, bool], ...]]:
    """Whether `function()` would have effects; and if it stores to each one's floats, or to its other parts."""

def refuse_derivative(function: Function, message: str, hint: str) -> NoReturn:
    """`refuse`, at the heading of the user's function."""

def one_level_down(function: Function) -> Value:
    """Call it outside the innermost derivative. What it gives must be `held`, or get its derivative in a `sweep`."""

def held(x: Scalar) -> Scalar:
    """A real float, which the innermost derivative takes as a constant."""

def with_slope(x: Scalar, operand: Scalar, slope: Scalar) -> Scalar:
    """A real float, whose derivative gains that of the operand times the slope."""

def without_rule(x: Scalar) -> Scalar:
    """A real float. A derivative that would have to go through it is refused."""

def reinterpret(buffer: Buffer) -> None:
    """Likewise for all that a buffer holds."""

def seeds_in(buffer: Buffer) -> Buffer:
    """A stand-in whose elements are the inputs. The buffer gives their derivatives, or in reverse gets them."""

def taps_in(buffer: Buffer) -> Buffer:
    """A stand-in to store the outputs in. Their derivatives go to the buffer, or in reverse come from it."""

def is_varied(array: Array) -> bool:
    """Whether its buffer depends on the inputs. Like the next, it becomes a constant only after lowering."""

def is_overwritten(array: Array) -> bool: ...
def sweep(inputs: tuple[Buffer, ...], outputs: tuple[Buffer, ...], function: Function) -> None:
    """Say that the outputs depend on the inputs, and have `function(shadows, turn)` see to their derivatives.

    It runs one level down: at once in forward mode, or when the backward code is here for the `turn`-th time.
    """

# Hooks. The compiler calls the entry named `hook.NAME` for syntax that the library implements:
#
# text(constant)                      the `str` or `bytes` object for a literal
# format(template, values)            an f-string, as a template for `str.format`
# parse_int(text, base)               `int` with two arguments
# contains(iterable, item)            `in`, without `__contains__`
# is_sequence_of(value, length)       whether a pattern of that many items can match
# unpack(sequence, count)             the tuple of items for `a, b = sequence`
# unpack_starred(iterable, before, after)  the same with a list between, for `a, *rest, b = iterable`
# hand_over_items(generator)          gives Python the items of a kernel that is a generator
# variable_tuple(iterable), tuple_as_index(index, rank)  tuples whose length only running tells
# keep(value)                         the value, in which each iterator keeps its place
# order_of_moves(...), strides_in_order(...)  the order in memory of an operator's result
# assign(view, value)                 `view[...] = value`
# update_array(array, result, symbol) the store that ends `array += x`
# check_operation(...), update_and_check(...)  what follows NumPy's operations under `np.errstate`
# advanced_get(array, index)          indexing by masks, arrays, lists or field names
# advanced_set(array, index, value)
# load_element(view)                  the element of a 0-d view whose dtype is not a number
# store_element(view, value)
# call_ufunc(ufunc, input_count, arguments, **keywords)             a call with keywords, outputs or lists
# call_generalized(gufunc, cores, input_count, arguments, **keywords)
# with_slopes(function, slopes, arguments)  a call, within a derivative, of a function that has slopes
# repeat_exactly(...), divide_exactly(...), power_overflows(...)    Python ints beyond 64 bits
# and the operators of `arithmetic.py`, the loops of `core/` and the entries of `extension/`.
