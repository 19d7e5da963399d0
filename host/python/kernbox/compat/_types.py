"""Stands for `numba.core.types`: our types, with Numba's further names for them and for classes of them."""

from __future__ import annotations

from typing import Any

from kernbox import types
from kernbox.compat._unsupported import WrapperAddressProtocol, llvm_part
from kernbox.types import Literal, Scalar, Type, family

_C_CODES = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "long_": "i8", "ulong": "u8", "longlong": "i8",
    "ulonglong": "u8", "ssize_t": "i8", "size_t": "u8", "bool": "?",
}  # fmt: skip
C_TYPES = {name: Scalar(code) for name, code in _C_CODES.items()}

# What these describe is inferred and cannot be declared, or exists only in LLVM. No type belongs to them.
_UNDECLARABLE = (
    "Any", "ArrayCTypes", "ClassType", "Dummy", "EllipsisType", "EnumMember", "ExternalFunction",
    "ExternalFunctionPointer", "Generator", "IntEnumMember", "IteratorType", "LiteralList", "LiteralStrKeyDict",
    "MemInfoPointer", "Module", "NestedArray", "PyObject", "RangeType", "RawPointer", "SimpleIterableType",
    "SimpleIteratorType", "SliceType", "StructRef", "VarArg", "ellipsis", "ffi", "slice2_type", "slice3_type",
    "undefined", "unknown",
)  # fmt: skip


def _union(name: str, *members: Any) -> Any:
    return family(name, lambda ty: isinstance(ty, members))


def _is_named_and_uniform(ty: Type) -> bool:
    return isinstance(ty, types.NamedTuple) and len(set(ty.types)) == 1


def _named_uniform(dtype: Type, count: int, cls: type) -> Any:
    return types.NamedTuple([dtype] * count, cls)


def _is_jitclass(ty: Type) -> bool:
    return isinstance(ty, types.Instance) and hasattr(ty.instance_class, "class_type")


def _is_function(ty: Type) -> bool:
    return isinstance(ty, Literal) and callable(ty.literal_value)


def _domains() -> dict[str, frozenset[Scalar]]:
    signed, unsigned = (frozenset(Scalar(f"{kind}{size}") for size in (1, 2, 4, 8)) for kind in "iu")
    real, complex_ = frozenset({types.float32, types.float64}), frozenset({types.complex64, types.complex128})
    domains = {"signed": signed, "unsigned": unsigned, "integer": signed | unsigned, "real": real, "complex": complex_}
    return {f"{name}_domain": members for name, members in domains.items()} | {
        "number_domain": signed | unsigned | real | complex_
    }


def members() -> dict[str, Any]:
    collections = types.Array, types.BaseTuple, types.Container, types.Text
    families = [
        *(_union(name, types.Array) for name in ("ArrayCompatible", "Buffer")),
        *(_union(name, *collections) for name in ("IterableType", "Sized")),
        *(family(name, _is_function) for name in ("Callable", "Dispatcher", "Function")),
        _union("BaseAnonymousTuple", types.Tuple),
        _union("BaseNamedTuple", types.NamedTuple),
        _union("DTypeSpec", types.DType, types.NumberClass),
        _union("Hashable", Scalar, types.BaseTuple, types.Text),
        _union("MutableSequence", types.ListType),
        family("Bytes", lambda ty: ty == types.bytes_type),
        family("ClassInstanceType", _is_jitclass),
        family("NamedUniTuple", _is_named_and_uniform, _named_uniform),
    ]
    return {
        **{name: llvm_part(name) for name in _UNDECLARABLE},
        **{name: value for name, value in vars(types).items() if not name.startswith("_") and name != "Any"},
        **{each.__name__: each for each in families},
        **C_TYPES,
        **_domains(),
        "SetType": types.Set,
        "WrapperAddressProtocol": WrapperAddressProtocol,
        "literal": Literal,
    }
