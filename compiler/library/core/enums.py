"""The members of enums, and their classes as collections of them."""

from ..primitives import Value, describe, implements, instance, refuse


@implements("hook.enum_member")
def enum_member(name: str, members: Value, value: Value) -> Value:
    if len(members) > 0 and type(value) is type(members[0]):
        return value
    for member in members:
        if member.value == value:
            return member
    raise ValueError(f"{value!r} is not a valid {name}")


@implements("hook.enum_name")
def enum_name(member: Value, named_members: Value) -> Value:
    for name, candidate in named_members[:-1]:
        if member is candidate:
            return name
    return named_members[-1][0]


@implements("hook.enum_class")
def enum_class(named_members: Value, members: Value, is_flag: bool) -> Value:
    return instance(EnumClass, named_members=named_members, members=members, is_flag=is_flag)


class EnumClass:
    """`named_members` has the aliases too."""

    named_members: Value
    members: Value
    is_flag: bool

    def __getitem__(self, wanted: Value) -> Value:
        for name, member in self.named_members:
            if isinstance(wanted, str) and wanted == name:
                return member
        raise KeyError(wanted)

    def __iter__(self) -> Value:
        if self.is_flag:
            refuse("which members a `Flag` lists depends on the release of Python", "write a tuple of them")
        return self.members

    def __len__(self) -> int:
        return len(self.__iter__())

    def __contains__(self, value: Value) -> bool:
        if len(self.members) == 0 or not isinstance(value, type(self.members[0])):
            refuse(f"whether {describe(value)} is in an enum depends on the release of Python", "compare the values")
        return True
