"""The `operator` module."""

from ..containers.identity import is_same
from ..primitives import Function, Value, as_written, implements, instance, public_attribute


@implements("operator.add", "operator.concat")
@as_written
def add(a: Value, b: Value, /) -> Value:
    """`a + b`."""
    return a + b


@implements("operator.sub")
@as_written
def sub(a: Value, b: Value, /) -> Value:
    """`a - b`."""
    return a - b


@implements("operator.mul")
@as_written
def mul(a: Value, b: Value, /) -> Value:
    """`a * b`."""
    return a * b


@implements("operator.truediv")
@as_written
def truediv(a: Value, b: Value, /) -> Value:
    """`a / b`."""
    return a / b


@implements("operator.floordiv")
@as_written
def floordiv(a: Value, b: Value, /) -> Value:
    """`a // b`."""
    return a // b


@implements("operator.mod")
@as_written
def mod(a: Value, b: Value, /) -> Value:
    """`a % b`."""
    return a % b


@implements("operator.pow")
@as_written
def power(a: Value, b: Value, /) -> Value:
    """`a ** b`."""
    return a**b


@implements("operator.matmul")
def matmul(a: Value, b: Value, /) -> Value:
    """`a @ b`."""
    return a @ b


@implements("operator.lshift")
@as_written
def lshift(a: Value, b: Value, /) -> Value:
    """`a << b`."""
    return a << b


@implements("operator.rshift")
@as_written
def rshift(a: Value, b: Value, /) -> Value:
    """`a >> b`."""
    return a >> b


@implements("operator.and_")
def and_(a: Value, b: Value, /) -> Value:
    """`a & b`."""
    return a & b


@implements("operator.or_")
@as_written
def or_(a: Value, b: Value, /) -> Value:
    """`a | b`."""
    return a | b


@implements("operator.xor")
@as_written
def xor(a: Value, b: Value, /) -> Value:
    """`a ^ b`."""
    return a ^ b


@implements("operator.lt")
def lt(a: Value, b: Value, /) -> Value:
    """`a < b`."""
    return a < b


@implements("operator.le")
def le(a: Value, b: Value, /) -> Value:
    """`a <= b`."""
    return a <= b


@implements("operator.eq")
def eq(a: Value, b: Value, /) -> Value:
    """`a == b`."""
    return a == b


@implements("operator.ne")
def ne(a: Value, b: Value, /) -> Value:
    """`a != b`."""
    return a != b


@implements("operator.ge")
def ge(a: Value, b: Value, /) -> Value:
    """`a >= b`."""
    return a >= b


@implements("operator.gt")
def gt(a: Value, b: Value, /) -> Value:
    """`a > b`."""
    return a > b


@implements("operator.is_")
def is_(a: Value, b: Value, /) -> Value:
    """`a is b`."""
    return a is b


@implements("operator.is_not")
def is_not(a: Value, b: Value, /) -> Value:
    """`a is not b`."""
    return a is not b


@implements("operator.iadd")
@as_written
def iadd(a: Value, b: Value, /) -> Value:
    """`a += b`."""
    a += b
    return a


@implements("operator.isub")
@as_written
def isub(a: Value, b: Value, /) -> Value:
    """`a -= b`."""
    a -= b
    return a


@implements("operator.imul")
@as_written
def imul(a: Value, b: Value, /) -> Value:
    """`a *= b`."""
    a *= b
    return a


@implements("operator.itruediv")
@as_written
def itruediv(a: Value, b: Value, /) -> Value:
    """`a /= b`."""
    a /= b
    return a


@implements("operator.ifloordiv")
@as_written
def ifloordiv(a: Value, b: Value, /) -> Value:
    """`a //= b`."""
    a //= b
    return a


@implements("operator.imod")
@as_written
def imod(a: Value, b: Value, /) -> Value:
    """`a %= b`."""
    a %= b
    return a


@implements("operator.ipow")
@as_written
def ipow(a: Value, b: Value, /) -> Value:
    """`a **= b`."""
    a **= b
    return a


@implements("operator.imatmul")
def imatmul(a: Value, b: Value, /) -> Value:
    """`a @= b`."""
    a @= b
    return a


@implements("operator.ilshift")
@as_written
def ilshift(a: Value, b: Value, /) -> Value:
    """`a <<= b`."""
    a <<= b
    return a


@implements("operator.irshift")
@as_written
def irshift(a: Value, b: Value, /) -> Value:
    """`a >>= b`."""
    a >>= b
    return a


@implements("operator.iand")
def iand(a: Value, b: Value, /) -> Value:
    """`a &= b`."""
    a &= b
    return a


@implements("operator.ior")
@as_written
def ior(a: Value, b: Value, /) -> Value:
    """`a |= b`."""
    a |= b
    return a


@implements("operator.ixor")
@as_written
def ixor(a: Value, b: Value, /) -> Value:
    """`a ^= b`."""
    a ^= b
    return a


@implements("operator.neg")
@as_written
def neg(a: Value, /) -> Value:
    """`-a`."""
    return -a


@implements("operator.pos")
def pos(a: Value, /) -> Value:
    """`+a`."""
    return +a


@implements("operator.invert", "operator.inv")
@as_written
def invert(a: Value, /) -> Value:
    """`~a`."""
    return ~a


@implements("operator.not_")
def not_(a: Value, /) -> Value:
    """`not a`."""
    return not a


@implements("operator.abs")
def absolute(a: Value, /) -> Value:
    """`abs(a)`."""
    return abs(a)


@implements("operator.truth")
def truth(a: Value, /) -> Value:
    """`bool(a)`."""
    return bool(a)


@implements("operator.contains")
def contains(a: Value, b: Value, /) -> Value:
    """`b in a`."""
    return b in a


@implements("operator.getitem")
def getitem(a: Value, b: Value, /) -> Value:
    """`a[b]`."""
    return a[b]


@implements("operator.setitem")
def setitem(a: Value, b: Value, c: Value, /) -> None:
    """`a[b] = c`."""
    a[b] = c


@implements("operator.delitem")
def delitem(a: Value, b: Value, /) -> None:
    """`del a[b]`."""
    del a[b]


@implements("operator.itemgetter")
def itemgetter(item: Value, /, *items: Value) -> Function:
    """A function that gets an item of its argument, or a tuple of several."""
    return instance(ItemGetter, keys=(item, *items))


@implements("operator._itemgetter")
class ItemGetter:
    keys: tuple[Value, ...]

    def __call__(self, container: Value) -> Value:
        items = tuple(container[key] for key in self.keys)
        return items[0] if len(items) == 1 else items


@implements("operator.attrgetter")
def attrgetter(name: str, /, *names: str) -> Function:
    """A function that gets an attribute of its argument, or a tuple of several."""
    return instance(AttributeGetter, keys=(name, *names))


@implements("operator._attrgetter")
class AttributeGetter:
    keys: tuple[str, ...]

    def __call__(self, owner: Value) -> Value:
        attributes = tuple(public_attribute(owner, name) for name in self.keys)
        return attributes[0] if len(attributes) == 1 else attributes


@implements("operator.methodcaller")
def methodcaller(name: str, /, *arguments: Value) -> Function:
    """A function that calls a method of its argument."""
    return instance(MethodCaller, keys=(name, *arguments))


@implements("operator._methodcaller")
class MethodCaller:
    keys: tuple[Value, ...]

    def __call__(self, owner: Value) -> Value:
        return public_attribute(owner, self.keys[0])(*self.keys[1:])


@implements("operator.countOf")
def count_of(a: Value, b: Value, /) -> int:
    """How many items equal a value."""
    return sum(1 for item in a if is_same(item, b))


@implements("operator.indexOf")
def index_of(a: Value, b: Value, /) -> int:
    """The position of the first item that equals a value."""
    for place, item in enumerate(a):
        if is_same(item, b):
            return place
    raise ValueError("sequence.index(x): x not in sequence")
