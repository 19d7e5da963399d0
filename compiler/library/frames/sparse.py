"""SciPy's sparse matrices. Their arrays are the caller's own, and may say anything, so every index is checked."""

from collections.abc import Iterator

import numpy as np

from ..primitives import Array, DType, Value, describe, implements, instance, is_array, kind, position, refuse

BY_ARRAYS = "work with the arrays that it is made of, or with `.toarray()`"


class Sparse:
    _origin: Value
    format: str
    shape: tuple[int, int]
    data: Array

    def _entries(self) -> Iterator[tuple[int, int, Value]]:
        """The row, column and value of each. Several may have one place."""
        if self.format == "coo":
            for place in range(len(self.data)):
                yield int(self.row[place]), int(self.col[place]), self.data[place]
        else:
            for line in range(len(self.indptr) - 1):
                for place in range(self.indptr[line], self.indptr[line + 1]):
                    other = int(self.indices[place])
                    yield (line, other, self.data[place]) if self.format == "csr" else (other, line, self.data[place])

    def __getattr__(self, name: str) -> Value:
        refuse(f"{describe(self)} has no `{name}` in a kernel", BY_ARRAYS)

    def __setitem__(self, index: Value, value: Value) -> None:
        refuse(f"a kernel cannot assign to an element of {describe(self)}", "store in its `.data`")

    def __iter__(self) -> Value:
        refuse(f"a kernel cannot loop over {describe(self)}", BY_ARRAYS)

    def __bool__(self) -> bool:
        refuse(f"{describe(self)} has no plain truth", "test its `nnz`")

    def __hash__(self) -> int:
        refuse(f"{describe(self)} cannot be hashed", BY_ARRAYS)

    def __matmul__(self, other: Value) -> Value:
        if not is_array(other) or other.ndim not in (1, 2) or kind(other) not in "biufc" or other.dtype == np.float16:
            return NotImplemented
        if len(other) != self.shape[1]:
            raise ValueError(f"matmul: dimension mismatch between {self.shape} and {other.shape}")
        result = np.zeros((self.shape[0], *other.shape[1:]), np.result_type(self.data, other))
        with np.errstate(all="ignore"):
            if self.format == "csr" and other.ndim == 1:
                for row in range(len(result)):
                    total = result[row]
                    for place in range(self.indptr[row], self.indptr[row + 1]):
                        total += self.data[place] * other[self.indices[place]]
                    result[row] = total
            else:
                for row, column, value in self._entries():
                    result[row] += value * other[column]
        return result

    def __rmatmul__(self, other: Value) -> Value:
        product = self.T.__matmul__(other.T) if is_array(other) else NotImplemented
        return product if product is NotImplemented else product.T

    @property
    def dtype(self) -> DType:
        return self.data.dtype

    @property
    def ndim(self) -> int:
        return 2

    def dot(self, other: Value) -> Value:
        return self @ other

    def toarray(self) -> Array:
        result = np.zeros(self.shape, self.data.dtype, "F" if self.format == "csc" else "C")
        with np.errstate(all="ignore"):
            for row, column, value in self._entries():
                result[row, column] += value
        return result


class Compressed(Sparse):
    indices: Array
    indptr: Array

    def __getitem__(self, index: Value) -> Value:
        if not isinstance(index, tuple) or len(index) != 2 or not all(isinstance(i, (int, np.integer)) for i in index):
            refuse(f"a kernel can index {describe(self)} only with a row and a column", BY_ARRAYS)
        row, column = (position(index[axis], self.shape[axis], "index ({}) out of range {}") for axis in (0, 1))
        line, other = (row, column) if self.format == "csr" else (column, row)
        total = self.data.dtype.type(0)
        for place in range(self.indptr[line], self.indptr[line + 1]):
            if self.indices[place] == other:
                total += self.data[place]
        return total

    def _transposed(self, cls: Value, format: str) -> Value:
        shape, data = self.shape[::-1], self.data
        return instance(
            cls, _origin=None, format=format, shape=shape, data=data, indices=self.indices, indptr=self.indptr
        )

    @property
    def nnz(self) -> int:
        return int(self.indptr[-1])


class Coordinates(Sparse):
    row: Array
    col: Array

    @property
    def T(self) -> Value:
        shape = self.shape[::-1]
        return instance(type(self), _origin=None, format="coo", shape=shape, data=self.data, row=self.col, col=self.row)

    @property
    def coords(self) -> tuple[Array, Array]:
        return self.row, self.col

    @property
    def nnz(self) -> int:
        return len(self.data)


@implements("scipy.sparse.csr_array")
class CsrArray(Compressed):
    @property
    def T(self) -> Value:
        return self._transposed(CscArray, "csc")


@implements("scipy.sparse.csc_array")
class CscArray(Compressed):
    @property
    def T(self) -> Value:
        return self._transposed(CsrArray, "csr")


@implements("scipy.sparse.coo_array")
class CooArray(Coordinates):
    pass


@implements("scipy.sparse.csr_matrix")
class CsrMatrix(Compressed):
    @property
    def T(self) -> Value:
        return self._transposed(CscMatrix, "csc")


@implements("scipy.sparse.csc_matrix")
class CscMatrix(Compressed):
    @property
    def T(self) -> Value:
        return self._transposed(CsrMatrix, "csr")


@implements("scipy.sparse.coo_matrix")
class CooMatrix(Coordinates):
    pass
