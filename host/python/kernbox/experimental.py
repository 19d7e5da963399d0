"""`jitclass`: classes whose instances kernels can make and change."""

from __future__ import annotations

import contextlib
import gc
import inspect
import sys
import typing
import weakref
from collections.abc import Callable, Iterable, Mapping
from types import FunctionType, NoneType, UnionType
from typing import Any, ClassVar, Self

import numpy as np

from kernbox import _native, typed, types
from kernbox._decorators import jit
from kernbox._kernel import AUTORELOAD, join_autoreload
from kernbox.errors import CompileError
from kernbox.types import Type

__all__ = ["as_type_object", "jitclass"]

Specification = Mapping[str, Any] | Iterable[tuple[str, Any]]

_PICKLE_FORMAT = 1
_NUMBERS = {bool: types.bool_, int: types.int64, float: types.float64, complex: types.complex128}
_PLAIN = {**_NUMBERS, str: types.unicode_type, bytes: types.bytes_type, NoneType: types.none}


def jitclass(cls_or_spec: Any = None, spec: Specification | None = None, **options: Any) -> Any:
    """Compile a class's methods and properties, and let kernels make, take, change and return its instances.

    The fields and their types come from `spec`, a dict or a list of pairs, and from the class's annotations. The
    options are those of `jit`.
    """
    if isinstance(cls_or_spec, type):
        compiled: Any = _compile_class(cls_or_spec, dict(spec or {}), jit(**options))
        compiled._follows_numba = options.get("dialect") == "numba"
        join_autoreload((_are_jitclasses, _reload))
        return compiled
    return lambda cls: jitclass(cls, spec if cls_or_spec is None else cls_or_spec, **options)


def as_type_object(annotation: Any) -> Type:
    """The type that an annotation such as `float`, `list[int]` or `Point | None` declares."""
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if isinstance(annotation, type) and issubclass(annotation, _Instance):
        return annotation.class_type.instance_type
    if isinstance(annotation, type) and annotation in _PLAIN:
        return _PLAIN[annotation]
    if origin is tuple and ... not in parts:
        return types.Tuple(map(as_type_object, parts))
    if origin in (list, dict, set):
        return {list: types.ListType, dict: types.DictType, set: types.Set}[origin](*map(as_type_object, parts))  # type: ignore[no-any-return]
    if origin in (typing.Union, UnionType) and len(parts) == 2 and NoneType in parts:
        return types.Optional(as_type_object(parts[parts[0] is NoneType]))
    return types.as_type(annotation)


class ClassType(typing.NamedTuple):
    """What `class_type` gives. Its `instance_type` declares an instance in a signature or a field."""

    instance_type: types.Instance


class _Instance:
    """Keeps the fields as the only item of a list, which a call copies and writes back as it does any other."""

    class_type: ClassVar[ClassType]
    _follows_numba: ClassVar[bool]
    _successor: ClassVar[type]
    # The compiler reads these three.
    _kernbox_fields: ClassVar[tuple[str, ...]]
    _field_types: ClassVar[types.Tuple]
    _state_type: ClassVar[types.Tuple]
    _kernbox_state: Any

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        if "class_type" not in vars(cls):
            raise TypeError(f"`{cls.__name__}` inherits from a jitclass; decorate it too")
        if "_successor" in vars(cls):
            return typing.cast(Self, vars(cls)["_successor"](*arguments, **keywords))
        self = object.__new__(cls)
        self._start_state()
        return self

    def __init__(self) -> None:
        pass

    def __eq__(self, other: object) -> bool:
        return self is other

    __hash__ = object.__hash__

    def _start_state(self) -> None:
        cls = type(self)
        state: Any = typed.List.empty_list(cls._state_type)
        state.append(tuple(_converted(0, ty) if _is_number(ty) else None for ty in cls._state_type))
        state.owner = weakref.ref(self)
        vars(self)["_kernbox_state"] = state

    def _move_to(self, cls: type[_Instance]) -> None:
        """Become an instance of the class as it was reloaded, keeping each field that it still has and can hold."""
        earlier = dict(zip(self._kernbox_fields, zip(self._field_types, self._kernbox_state[0])))
        object.__setattr__(self, "__class__", cls)
        self._start_state()
        for position, (name, declared) in enumerate(zip(cls._kernbox_fields, cls._field_types)):
            if name not in earlier:
                continue
            ty, value = earlier[name]
            if repr(ty) == repr(declared):
                # It may hold instances whose own turn is still to come, so it is not checked.
                fields = self._kernbox_state[0]
                self._kernbox_state[0] = (*fields[:position], value, *fields[position + 1 :])
            else:
                with contextlib.suppress(TypeError, ValueError, OverflowError):
                    setattr(self, name, value)

    @classmethod
    def _kernbox_instance(cls, state: Any) -> _Instance:
        """The instance that a kernel hands back. One state is one instance."""
        if isinstance(state, typed.List):
            return typing.cast(_Instance, vars(state)["owner"]())
        if len(state) == 1:
            # The kernel made it. The call's other mentions of it come with this same list.
            state.append(_rebuild(_PICKLE_FORMAT, cls, state[0]))
        return typing.cast(_Instance, state[1])

    def __setattr__(self, name: str, value: object) -> None:
        if not isinstance(inspect.getattr_static(type(self), name, None), _Field | property):
            fields = ", ".join(self._kernbox_fields)
            raise AttributeError(f"`{type(self).__name__}` has no field `{name}`; the fields are ({fields})")
        object.__setattr__(self, name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (_PICKLE_FORMAT, type(self), self._kernbox_state[0])


class _Field:
    def __init__(self, name: str, position: int, declared: Type) -> None:
        self.name, self.position, self.declared = name, position, declared

    def __get__(self, instance: _Instance | None, owner: type | None = None) -> Any:
        if instance is None:
            return self
        value = instance._kernbox_state[0][self.position]
        if value is None and not isinstance(self.declared, types.Optional | types.NoneType):
            raise AttributeError(f"the field '{self.name}' has not been assigned")
        is_numpys = instance._follows_numba and isinstance(value, np.number | np.bool_) and value.dtype.kind != "m"
        return value.item() if is_numpys else value

    def __set__(self, instance: _Instance, value: object) -> None:
        checked = typed.List.empty_list(self.declared)
        checked.append(held := _converted(value, self.declared))
        # Numba truncates and wraps.
        fits = instance._follows_numba or not isinstance(held, int | np.integer | np.bool) or held == value
        try:
            _native.type_of(checked)
        except CompileError:
            fits = False
        if not fits:
            raise TypeError(f"the field `{self.name}` is declared as {self.declared} and cannot hold {value!r}")
        fields = instance._kernbox_state[0]
        instance._kernbox_state[0] = (*fields[: self.position], checked[0], *fields[self.position + 1 :])


def _is_number(ty: Type) -> bool:
    return isinstance(ty, (types.Number, types.Boolean))


def _converted(value: Any, ty: Type) -> object:
    """A number as a field of this type holds it."""
    ty = ty.type if isinstance(ty, types.Optional) else ty
    if not isinstance(ty, types.Scalar) or not _is_number(ty) or not hasattr(value, "real"):
        return value
    return ty(value).item() if ty.python else ty(value)


def _rebuild(version: int, cls: type[_Instance], fields: tuple[Any, ...]) -> _Instance:
    if version != _PICKLE_FORMAT:
        raise ValueError(f"this instance was pickled in format {version}, and kernbox reads {_PICKLE_FORMAT}")
    cls = vars(cls).get("_successor", cls)
    instance: _Instance = cls.__new__(cls)
    instance._kernbox_state[0] = fields
    return instance


def _are_jitclasses(old: object, new: object) -> bool:
    return all(isinstance(each, type) and "_kernbox_fields" in vars(each) for each in (old, new))


def _reload(old: Any, new: Any) -> None:
    if old is new:
        return
    update_class = sys.modules[AUTORELOAD].update_class
    layouts = {(cls._kernbox_fields, repr(cls._field_types)) for cls in (old, new)}
    has_same_fields = "_successor" not in vars(old) and len(layouts) == 1
    for instance in gc.get_referrers(old):
        if type(instance) is old:
            instance._move_to(new)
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
    fields = _declared_fields(cls, spec, members)

    namespace: dict[str, Any] = {"__module__": cls.__module__, "__qualname__": cls.__qualname__, "__doc__": cls.__doc__}
    for name, member in members.items():
        if isinstance(member, FunctionType) and name not in ("__repr__", "__str__", "__annotate_func__"):
            namespace[name] = compile(member)
        elif isinstance(member, staticmethod):
            namespace[name] = staticmethod(compile(member.__func__))
        elif isinstance(member, property):
            getter, setter = (accessor and compile(accessor) for accessor in (member.fget, member.fset))
            namespace[name] = property(getter, setter, doc=member.__doc__)
            # The compiler finds a setter under this name.
            namespace |= {f"{name}.setter": setter} if setter else {}

    stored = (ty if _is_number(ty) or isinstance(ty, types.Optional) else types.Optional(ty) for ty in fields.values())
    namespace |= {name: _Field(name, position, ty) for position, (name, ty) in enumerate(fields.items())}
    namespace |= {
        "_kernbox_fields": tuple(fields),
        "_field_types": types.Tuple(fields.values()),
        "_state_type": types.Tuple(stored),
    }
    compiled: Any = type(cls)(cls.__name__, (cls,) if issubclass(cls, _Instance) else (_Instance, cls), namespace)
    instance_type = types.Instance(compiled, [("_kernbox_state", types.ListType(compiled._state_type))])
    types.DECLARED_CLASSES[id(compiled)] = compiled
    compiled.class_type = ClassType(instance_type)
    return typing.cast(type, compiled)


def _declared_fields(cls: type, spec: dict[str, Any], members: dict[str, Any]) -> dict[str, Type]:
    inherited = {name: member.declared for name, member in members.items() if isinstance(member, _Field)}
    annotated: dict[str, Any] = {}
    for base in reversed(cls.__mro__):
        annotated |= {} if base is _Instance else inspect.get_annotations(base, eval_str=True)
    fields = {}
    for name, declared in (annotated | inherited | spec).items():
        if typing.get_origin(declared) is ClassVar:
            continue
        if callable(members.get(name)) or isinstance(members.get(name), property):
            raise TypeError(f"`{name}` is both a field and a method or property of `{cls.__name__}`")
        try:
            ty = types.as_item(as_type_object(declared))
        except TypeError as error:
            raise TypeError(f"the field `{name}` of `{cls.__name__}`: {error}") from None
        if isinstance(ty, types.FunctionType):
            # Like any type that cannot be declared, it is refused only when the class is used.
            ty = types.Opaque(f"{ty} (a function in a field; pass it to the method instead)")
        is_private = name.startswith("__") and not name.endswith("__")
        fields[f"_{cls.__name__.lstrip('_')}{name}" if is_private else name] = ty
    return fields
