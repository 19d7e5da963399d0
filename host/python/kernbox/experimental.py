"""`jitclass`: classes whose instances kernels can make and change."""

from __future__ import annotations

import contextlib
import functools
import gc
import inspect
import sys
import typing
from collections.abc import Callable, Iterable, Mapping
from types import FunctionType, NoneType, UnionType
from typing import Any, ClassVar, Self, TypeVar, Unpack, overload

import numpy as np

from kernbox import _native, types
from kernbox._decorators import jit
from kernbox._kernel import AUTORELOAD, join_autoreload
from kernbox._options import JitOptions
from kernbox.errors import CompileError
from kernbox.types import Type

__all__ = ["ClassType", "as_type_object", "jitclass"]

Specification = Mapping[str, Any] | Iterable[tuple[str, Any]]
_Class = TypeVar("_Class", bound=type)

_PICKLE_FORMAT = 2
_NUMBERS = {bool: types.bool_, int: types.int64, float: types.float64, complex: types.complex128}
_PLAIN = {**_NUMBERS, str: types.unicode_type, bytes: types.bytes_type, NoneType: types.none}


@overload
def jitclass(cls_or_spec: _Class, spec: Specification | None = None, **options: Unpack[JitOptions]) -> _Class: ...
@overload
def jitclass(
    cls_or_spec: Specification | None = None, spec: Specification | None = None, **options: Unpack[JitOptions]
) -> Callable[[_Class], _Class]: ...
def jitclass(cls_or_spec: Any = None, spec: Specification | None = None, **options: Any) -> Any:
    """Compile a class's methods and properties, and let kernels make, take, change and return its instances.

    The fields and their types come from the class's annotations, and from ``spec``: a dict, or a list of pairs, which
    may also be the first argument. The options are those of `kernbox.jit`.
    """
    if isinstance(cls_or_spec, type):
        compiled: Any = _compile_class(cls_or_spec, dict(spec or {}), jit(**options))
        compiled._follows_numba = options.get("dialect") == "numba"
        join_autoreload((_are_jitclasses, _reload))
        return compiled
    return lambda cls: jitclass(cls, spec if cls_or_spec is None else cls_or_spec, **options)


class _Scope(typing.NamedTuple):
    """The class whose annotations are being read, and what stands for its instances until it has been compiled."""

    cls: type
    deferred: types.DeferredType


def as_type_object(annotation: Any, scope: _Scope | None = None) -> Type:
    """The type that an annotation such as `float`, `list[int]` or `Point | None` declares."""
    if isinstance(annotation, typing.ForwardRef) and scope:
        annotation = eval(annotation.__forward_arg__, *_namespaces(scope.cls))
    origin, given = typing.get_origin(annotation), typing.get_args(annotation)
    parts = [typing.ForwardRef(part) if isinstance(part, str) else part for part in given]
    as_part = functools.partial(as_type_object, scope=scope)
    if scope and annotation in (scope.cls, Self):
        return scope.deferred
    if isinstance(annotation, type) and issubclass(annotation, _Instance):
        return annotation.class_type.instance_type
    if isinstance(annotation, type) and annotation in _PLAIN:
        return _PLAIN[annotation]
    if origin is tuple and ... not in parts:
        return types.Tuple(map(as_part, parts))
    if origin in (list, dict, set):
        return {list: types.ListType, dict: types.DictType, set: types.Set}[origin](*map(as_part, parts))  # type: ignore[no-any-return]
    if origin in (typing.Union, UnionType) and len(parts) == 2 and NoneType in parts:
        return types.Optional(as_part(parts[parts[0] is NoneType]))
    return types.as_type(annotation)


def _namespaces(cls: type) -> tuple[dict[str, Any], dict[str, Any]]:
    """The globals and locals of a class's annotations, which may name the class itself."""
    return getattr(sys.modules.get(cls.__module__), "__dict__", {}), {**vars(cls), cls.__name__: cls}


class ClassType(typing.NamedTuple):
    """The ``class_type`` of a `jitclass`. Its `instance_type` declares an instance in a signature or a field."""

    instance_type: types.Instance


class _Instance:
    """Stands for a record in the runtime, which has the fields."""

    class_type: ClassVar[ClassType]
    _follows_numba: ClassVar[bool]
    _successor: ClassVar[type]
    # The compiler reads these two.
    _kernbox_fields: ClassVar[tuple[str, ...]]
    _field_types: ClassVar[types.Tuple]
    _kernbox_kept: _native.Kept

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        if "class_type" not in vars(cls):
            raise TypeError(f"`{cls.__name__}` inherits from a jitclass; decorate it too")
        if "_successor" in vars(cls):
            return typing.cast(Self, vars(cls)["_successor"](*arguments, **keywords))
        return typing.cast(Self, _blank(cls))

    def __init__(self) -> None:
        pass

    def __eq__(self, other: object) -> bool:
        return self is other

    __hash__ = object.__hash__

    def _assigned_fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._kernbox_fields if hasattr(self, name)}

    def __setattr__(self, name: str, value: object) -> None:
        if not isinstance(inspect.getattr_static(type(self), name, None), _Field | property):
            fields = ", ".join(self._kernbox_fields)
            raise AttributeError(f"`{type(self).__name__}` has no field `{name}`; the fields are ({fields})")
        object.__setattr__(self, name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (_PICKLE_FORMAT, type(self), ()), self._assigned_fields()

    def __setstate__(self, fields: Mapping[str, Any]) -> None:
        for name, value in fields.items():
            object.__setattr__(self, name, value)


class _Field:
    def __init__(self, name: str, position: int, declared: Type) -> None:
        self.name, self.position, self.declared = name, position, declared

    def __get__(self, instance: _Instance | None, owner: type | None = None) -> Any:
        if instance is None:
            return self
        return instance._kernbox_kept.get_field(instance, self.position, instance._follows_numba)

    def __set__(self, instance: _Instance, value: object) -> None:
        held = _converted(value, self.declared)
        # Numba truncates and wraps.
        if instance._follows_numba or not isinstance(held, int | np.integer | np.bool) or held == value:
            with contextlib.suppress(CompileError):
                return instance._kernbox_kept.set_field(instance, self.position, held)
        raise TypeError(f"the field `{self.name}` is declared as {self.declared} and cannot hold {value!r}")


def _is_number(ty: Type) -> bool:
    return isinstance(ty, (types.Number, types.Boolean))


def _converted(value: Any, ty: Type) -> object:
    """A number as a field of this type holds it."""
    ty = ty.type if isinstance(ty, types.Optional) else ty
    if not isinstance(ty, types.Scalar) or not _is_number(ty) or not hasattr(value, "real"):
        return value
    return ty(value).item() if ty.python else ty(value)


def _blank(cls: type[_Instance]) -> _Instance:
    """An instance to whose fields nothing has been assigned."""
    instance = object.__new__(cls)
    _native.Kept.start_record(instance)
    return instance


def _rebuild(version: int, cls: type[_Instance], fields: tuple[Any, ...]) -> _Instance:
    """Format 1 has the fields here, with None for one that is not assigned. Format 2 has them as the state."""
    if version not in (1, _PICKLE_FORMAT):
        raise ValueError(f"this instance was pickled in format {version}, and kernbox reads up to {_PICKLE_FORMAT}")
    instance = _blank(vars(cls).get("_successor", cls))
    instance.__setstate__({name: value for name, value in zip(cls._kernbox_fields, fields) if value is not None})
    return instance


def _are_jitclasses(old: object, new: object) -> bool:
    return all(isinstance(each, type) and "_kernbox_fields" in vars(each) for each in (old, new))


def _reload(old: Any, new: Any) -> None:
    if old is new:
        return
    update_class = sys.modules[AUTORELOAD].update_class
    layouts = {(cls._kernbox_fields, repr(cls._field_types)) for cls in (old, new)}
    has_same_fields = "_successor" not in vars(old) and len(layouts) == 1
    # Each keeps the fields that its class still has and can hold.
    moving = [(one, one._assigned_fields()) for one in gc.get_referrers(old) if type(one) is old]
    for instance, _ in moving:
        object.__setattr__(instance, "__class__", new)
        if not has_same_fields:
            _native.Kept.start_record(instance)
    for instance, fields in [] if has_same_fields else moving:
        for name in fields.keys() & new._kernbox_fields:
            with contextlib.suppress(TypeError, ValueError, OverflowError):
                setattr(instance, name, fields[name])
    # The class as it was written holds the constants, and the methods that are not compiled.
    update_class(old.__bases__[-1], new.__bases__[-1])
    update_class(old, new)
    if not has_same_fields:
        # The native module remembers the fields of a class, so this one can have no more instances.
        old._successor = new


def _compile_class(cls: type, spec: dict[str, Any], compile: Callable[[Any], Any]) -> type:
    members: dict[str, Any] = {}
    for base in reversed(cls.__mro__):
        members |= {} if base in (object, _Instance) else vars(base)
    scope = _Scope(cls, types.DeferredType())
    fields = _declared_fields(scope, spec, members)

    namespace: dict[str, Any] = {"__module__": cls.__module__, "__qualname__": cls.__qualname__, "__doc__": cls.__doc__}
    for name, member in members.items():
        if isinstance(member, FunctionType) and name not in ("__repr__", "__str__", "__annotate_func__"):
            namespace[name] = compile(member)
        elif isinstance(member, staticmethod):
            namespace[name] = staticmethod(compile(member.__func__))
        elif isinstance(member, property):
            getter, setter = (accessor and compile(accessor) for accessor in (member.fget, member.fset))
            namespace[name] = property(getter, setter, doc=member.__doc__)

    namespace |= {name: _Field(name, position, ty) for position, (name, ty) in enumerate(fields.items())}
    namespace |= {"_kernbox_fields": tuple(fields), "_field_types": types.Tuple(fields.values())}
    compiled: Any = type(cls)(cls.__name__, (cls,) if issubclass(cls, _Instance) else (_Instance, cls), namespace)
    instance_type = types.Instance(compiled, [])
    scope.deferred.define(instance_type)
    types.DECLARED_CLASSES[id(compiled)] = compiled
    compiled.class_type = ClassType(instance_type)
    return typing.cast(type, compiled)


def _declared_fields(scope: _Scope, spec: dict[str, Any], members: dict[str, Any]) -> dict[str, Type]:
    cls = scope.cls
    inherited = {name: member.declared for name, member in members.items() if isinstance(member, _Field)}
    annotated: dict[str, Any] = {}
    for base in reversed(cls.__mro__):
        for name, written in ({} if base is _Instance else inspect.get_annotations(base)).items():
            # With `from __future__ import annotations`, one in quotes is text twice over.
            while isinstance(written, str) and name not in inherited and name not in spec:
                written = eval(written, *_namespaces(base))
            annotated[name] = written
    fields = {}
    for name, declared in (annotated | inherited | spec).items():
        if typing.get_origin(declared) is ClassVar:
            continue
        if callable(members.get(name)) or isinstance(members.get(name), property):
            raise TypeError(f"`{name}` is both a field and a method or property of `{cls.__name__}`")
        try:
            ty = types.as_item(as_type_object(declared, scope))
        except TypeError as error:
            raise TypeError(f"the field `{name}` of `{cls.__name__}`: {error}") from None
        if isinstance(ty, types.FunctionType):
            # Like any type that cannot be declared, it is refused only when the class is used.
            ty = types.Opaque(f"{ty} (a function in a field; pass it to the method instead)")
        is_private = name.startswith("__") and not name.endswith("__")
        fields[f"_{cls.__name__.lstrip('_')}{name}" if is_private else name] = ty
    return fields
