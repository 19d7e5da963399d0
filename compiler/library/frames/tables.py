"""Tables, of which the host passes only the columns that a kernel names."""

from ..primitives import Value, column_of, describe, give_up, implements, is_constant, refuse

BY_COLUMNS = "work with its columns, as in `table['name']`, or do this outside the kernel"


class Table:
    _origin: Value
    _rows: int
    _width: int

    def _column(self, name: Value) -> Value:
        """None if it has no such column."""
        if not isinstance(name, str) or not is_constant(name):
            refuse(
                f"a kernel can index {describe(self)} only by a column's name that is known while compiling",
                "write the name as a literal, or as `kb.literally(name)` if it is a parameter, or pass the column",
            )
        return column_of(self, f"[{name}")

    def __len__(self) -> int:
        return self._rows

    def __getitem__(self, name: Value) -> Value:
        column = self._column(name)
        if column is None:
            raise KeyError(name)
        return column

    def __setitem__(self, name: Value, value: Value) -> None:
        refuse(f"a kernel cannot change {describe(self)}", "return an array, and store it outside the kernel")

    def __iter__(self) -> Value:
        refuse(f"a kernel cannot loop over {describe(self)}", BY_COLUMNS)

    def __hash__(self) -> int:
        refuse(f"{describe(self)} cannot be hashed", BY_COLUMNS)

    def __getattr__(self, name: str) -> Value:
        refuse(f"{describe(self)} has no `{name}` in a kernel", BY_COLUMNS)

    @property
    def shape(self) -> tuple[int, int]:
        return self._rows, self._width


@implements("pandas.DataFrame")
class PandasFrame(Table):
    def __getattr__(self, name: str) -> Value:
        column = column_of(self, f".{name}")
        if column is None:
            # It may be an attribute that this one object was given.
            give_up(AttributeError(f"this DataFrame has no column '{name}'"))
        return column

    def __contains__(self, name: Value) -> bool:
        return self._column(name) is not None

    def __bool__(self) -> bool:
        raise ValueError("The truth value of a DataFrame is ambiguous.")

    @property
    def empty(self) -> bool:
        return self._rows == 0 or self._width == 0


@implements("polars.DataFrame")
class PolarsFrame(Table):
    def __getitem__(self, name: Value) -> Value:
        column = self._column(name)
        if column is None:
            # Polars has a class of its own for this, which no handler of a kernel's would match.
            give_up(KeyError(name))
        return column

    def __contains__(self, name: Value) -> bool:
        return self._column(name) is not None

    def __bool__(self) -> bool:
        raise TypeError("the truth value of a DataFrame is ambiguous")

    @property
    def height(self) -> int:
        return self._rows

    @property
    def width(self) -> int:
        return self._width

    def get_column(self, name: Value) -> Value:
        return self[name]


@implements("pyarrow.Table")
class ArrowTable(Table):
    @property
    def num_rows(self) -> int:
        return self._rows

    @property
    def num_columns(self) -> int:
        return self._width

    def column(self, name: Value) -> Value:
        return self[name]


@implements("pyarrow.RecordBatch")
class RecordBatch(ArrowTable):
    pass


@implements("kernbox.Arrow table")
class OtherTable(ArrowTable):
    """A table of any other library that publishes Arrow's interface."""

    def __getitem__(self, name: Value) -> Value:
        column = self._column(name)
        if column is None:
            # Each library has an exception of its own for this.
            give_up(KeyError(name))
        return column
