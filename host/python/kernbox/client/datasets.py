"""Data that stays on the service."""

from __future__ import annotations

import dataclasses
from typing import Any
from urllib.parse import quote, urlencode

import numpy as np

from kernbox._typing import StandIn
from kernbox.client.text import checking_reply
from kernbox.client.transport import Transport
from kernbox.protocol import values, wire
from kernbox.protocol.dtypes import read_shape
from kernbox.protocol.wire import member


def path_of(name: str) -> str:
    """The name of a dataset, for a URL."""
    if not isinstance(name, str):
        raise TypeError(f"a dataset's name is a string, not {type(name).__name__}")
    if not name.strip(".") or "/" in name:
        raise ValueError(f"{name!r} cannot name a dataset; use ASCII letters, digits, `_`, `.` and `-`")
    return quote(name, safe="", errors="replace")


@dataclasses.dataclass(frozen=True)
class RemoteDataset(StandIn):
    """A read-only argument that stays on the service, or one column of such a table.

    It holds only its name, so each of its attributes asks the service about the version that is then in place.
    """

    transport: Transport = dataclasses.field(repr=False, compare=False)
    name: str
    column: str | None = None

    # Without these Python would ask the service for a truth value, and would try `[0]` to iterate.
    __iter__ = None

    def __bool__(self) -> bool:
        return True

    @property
    def shape(self) -> tuple[int, ...]:
        """That of a table is its number of rows."""
        if (described := self._ask("")).get("shape") is None:
            raise TypeError(f"the arrays of the dataset {self.name!r} differ in length; ask each for its shape")
        with checking_reply():
            return read_shape(described)

    @property
    def dtype(self) -> np.dtype[Any]:
        """That of a table is a record of its columns."""
        described = self._ask("")
        with checking_reply():
            if not isinstance(dtype := described["dtype"], np.dtype):
                raise wire.WireError("the `dtype` of a dataset is a dtype")
        return dtype

    @property
    def columns(self) -> list[str]:
        """The names of a table's columns."""
        if (described := self._ask("")).get("columns") is None:
            raise AttributeError(f"the dataset {self.name!r} is a plain array, which has no columns")
        with checking_reply():
            return member(described, "columns", list)

    def __len__(self) -> int:
        if not (shape := self.shape):
            raise TypeError(f"the dataset {self.name!r} is a single value, which has no length")
        return shape[0]

    def __getitem__(self, column: str) -> RemoteDataset:
        if not isinstance(column, str) or self.column is not None:
            raise TypeError("a dataset is indexed only by the name of a column; index it further in the kernel")
        return dataclasses.replace(self, column=column)

    def fetch(self) -> np.ndarray[Any, Any]:
        """The contents of one of your own datasets."""
        reply = self._ask("/data")
        with checking_reply():
            return member(reply, "result", np.ndarray)

    def delete(self) -> None:
        """Deletes one of your own datasets."""
        if self.column is not None:
            raise TypeError("a column cannot be deleted, only its whole dataset")
        self.transport.request(f"/v1/datasets/{path_of(self.name)}", method="DELETE")

    def _as_argument(self) -> values.Tagged:
        return values.Tagged("dataset", {"name": self.name} | ({} if self.column is None else {"column": self.column}))

    def _ask(self, route: str) -> dict[str, Any]:
        query = "" if self.column is None else f"?{urlencode({'column': self.column})}"
        body = self.transport.request(f"/v1/datasets/{path_of(self.name)}{route}{query}")
        with checking_reply():
            return dict(values.decode(body, wire.BINARY))
