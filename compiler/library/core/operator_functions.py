"""The `operator` module."""

from ..primitives import Function, Value, implements, instance


@implements("operator.add", "operator.concat")
def add(a: Value, b: Value, /) -> Value:
    """`a + b`."""
    return a + b


@implements("operator.sub")
def sub(a: Value, b: Value, /) -> Value:
    """`a - b`."""
    return a - b


@implements("operator.mul")
def mul(a: Value, b: Value, /) -> Value:
    """`a * b`."""
    return a * b


@implements("operator.truediv")
def truediv(a: Value, b: Value, /) -> Value:
    """`a / b`."""
    return a / b


@implements("operator.floordiv")
def floordiv(a: Value, b: Value, /) -> Value:
    """`a // b`."""
    return a // b


@implements("operator.mod")
def mod(a: Value, b: Value, /) -> Value:
    """`a % b`."""
    return a % b


@implements("operator.pow")
def power(a: Value, b: Value, /) -> Value:
    """`a ** b`."""
    return a**b


@implements("operator.matmul")
def matmul(a: Value, b: Value, /) -> Value:
    """`a @ b`."""
    return a @ b


@implements("operator.lshift")
def lshift(a: Value, b: Value, /) -> Value:
    """`a << b`."""
    return a << b


@implements("operator.rshift")
def rshift(a: Value, b: Value, /) -> Value:
    """`a >> b`."""
    return a >> b


@implements("operator.and_")
def and_(a: Value, b: Value, /) -> Value:
    """`a & b`."""
    return a & b


@implements("operator.or_")
def or_(a: Value, b: Value, /) -> Value:
    """`a | b`."""
    return a | b


@implements("operator.xor")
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
def iadd(a: Value, b: Value, /) -> Value:
    """`a += b`."""
    a += b
    return a


@implements("operator.isub")
def isub(a: Value, b: Value, /) -> Value:
    """`a -= b`."""
    a -= b
    return a


@implements("operator.imul")
def imul(a: Value, b: Value, /) -> Value:
    """`a *= b`."""
    a *= b
    return a


@implements("operator.itruediv")
def itruediv(a: Value, b: Value, /) -> Value:
    """`a /= b`."""
    a /= b
    return a


@implements("operator.ifloordiv")
def ifloordiv(a: Value, b: Value, /) -> Value:
    """`a //= b`."""
    a //= b
    return a


@implements("operator.imod")
def imod(a: Value, b: Value, /) -> Value:
    """`a %= b`."""
    a %= b
    return a


@implements("operator.ipow")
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
def ilshift(a: Value, b: Value, /) -> Value:
    """`a <<= b`."""
    a <<= b
    return a


@implements("operator.irshift")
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
def ior(a: Value, b: Value, /) -> Value:
    """`a |= b`."""
    a |= b
    return a


@implements("operator.ixor")
def ixor(a: Value, b: Value, /) -> Value:
    """`a ^= b`."""
    a ^= b
    return a


@implements("operator.neg")
def neg(a: Value, /) -> Value:
    """`-a`."""
    return -a


@implements("operator.pos")
def pos(a: Value, /) -> Value:
    """`+a`."""
    return +a


@implements("operator.invert", "operator.inv")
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


class ItemGetter:
    keys: tuple[Value, ...]

    def __call__(self, container: Value) -> Value:
        items = tuple(container[key] for key in self.keys)
        return items[0] if len(items) == 1 else items


@implements("operator.attrgetter")
def attrgetter(name: str, /, *names: str) -> Function:
    """A function that gets an attribute of its argument, or a tuple of several."""
    return instance(AttributeGetter, names=(name, *names))


class AttributeGetter:
    names: tuple[str, ...]

    def __call__(self, owner: Value) -> Value:
        attributes = tuple(getattr(owner, name) for name in self.names)
        return attributes[0] if len(attributes) == 1 else attributes
