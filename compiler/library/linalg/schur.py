"""The eigenvalues and eigenvectors of a general matrix, as in chapter 7 of Golub and Van Loan's "Matrix Computations".

QR steps make it triangular. A real one stays real, and keeps a block of two rows for each pair of complex eigenvalues.
The shifts are those that LAPACK and the runtime take for a small matrix, since they decide the order of the values.
"""

import numpy as np

from ..primitives import Array, Scalar, copysign, counted, get, kind, new_array, outlined, put, sqrt
from .elimination import size_of
from .reflections import NEGLIGIBLE, make_reflection, multiply_out, reflect
from .rotations import MOST_STEPS, rotation

SPACING = 2.0**-52
# After so many steps without a new eigenvalue, an arbitrary shift breaks any cycle.
PATIENCE = 10
LARGE = 2.0**100


def reflect_both_sides(
    work: Array, basis: Array, vector: Array, weight: Scalar, start: int, column: int, rows: int
) -> None:
    """In the rows and columns from `start` on. They have only zeros before `column`, and after so many `rows`."""
    stop, conjugate = start + len(vector), np.conjugate(vector)
    reflect(vector, np.conjugate(weight), work[start:stop, column:])
    reflect(conjugate, weight, work.T[start:stop, :rows])
    if basis is not None:
        reflect(conjugate, weight, basis.T[start:stop])


def make_hessenberg(work: Array, basis: Array) -> None:
    count = len(work)
    weights, heads = new_array((count - 1,), work.dtype), new_array((count - 1,), np.float64)
    for step in counted(0, count - 1):
        weight, head = make_reflection(work[step + 1 :, step])
        reflect_both_sides(work, None, work[step + 1 :, step], weight, step + 1, step + 1, count)
        put(weights, step, weight)
        put(heads, step, head)
    if basis is not None:
        multiply_out(work[1:], weights, basis[1:, 1:])
    for step in counted(0, count - 1):
        work[step + 1 :, step].fill(0)
        put(work, (step + 1, step), get(heads, step))


def block_at(work: Array, row: int) -> tuple[Scalar, Scalar, Scalar, Scalar]:
    return get(work, (row, row)), get(work, (row, row + 1)), get(work, (row + 1, row)), get(work, (row + 1, row + 1))


def is_split_below(work: Array, row: int, last: int) -> bool:
    """Ahues and Tisseur's test, which keeps small eigenvalues accurate."""
    a, b, c, d = block_at(work, row)
    near = size_of(a) + size_of(d)
    if near == 0 and row > 0:
        near += size_of(get(work, (row, row - 1)))
    if size_of(a) + size_of(d) == 0 and row + 2 <= last:
        near += size_of(get(work, (row + 2, row + 1)))
    is_harmless = size_of(b) * size_of(c) <= max(NEGLIGIBLE, SPACING * size_of(d) * size_of(a - d))
    return bool(size_of(c) <= NEGLIGIBLE or (size_of(c) <= SPACING * near and is_harmless))


@outlined
def nearer_value(a: Scalar, b: Scalar, c: Scalar, d: Scalar) -> Scalar:
    """That eigenvalue of a block which is nearer to `d`, as a complex number."""
    scale = max(size_of(a - d), size_of(b), size_of(c), NEGLIGIBLE)
    half, product = np.complex128((a - d) / scale / 2), np.complex128((b / scale) * (c / scale))
    root = np.sqrt(half * half + product)
    if kind(a) == "f" and root.imag != 0:
        return np.complex128(complex((a + d) / 2, scale * abs(root.imag)))
    far = half + root if half.real * root.real + half.imag * root.imag >= 0 else half - root
    return d - scale * (product / far) if far != 0 else np.complex128(d)


def shift_for(work: Array, first: int, last: int, steps: int) -> Scalar:
    if steps % PATIENCE != 0:
        return nearer_value(*block_at(work, last - 1))
    row = last if steps % (2 * PATIENCE) == 0 else first + 1
    size = size_of(get(work, (row, row - 1)))
    centre = get(work, (last, last) if row == last else (first, first))
    return np.complex128(centre + size * (0.75 + 0.6614378277661477j))


def take_step(work: Array, basis: Array, first: int, last: int, shift: Scalar) -> None:
    """Chases a bulge down the block. A real one takes the shift and its conjugate at once."""
    a, b, c, d = block_at(work, first)
    bulge = new_array((2 if kind(work) == "c" else 3,), work.dtype)
    if kind(work) == "c":
        bulge[0], bulge[1] = a - shift, c
    else:
        gap = a - shift.real
        scale = size_of(gap) + size_of(shift.imag) + size_of(c)
        bulge[0] = c / scale * b + gap * (gap / scale) + shift.imag * (shift.imag / scale)
        bulge[1], bulge[2] = c / scale * (gap + d - shift.real), c / scale * get(work, (first + 2, first + 1))
    for row in counted(first, last):
        vector = bulge[: last + 1 - row]
        for place in counted(0, len(vector) if row > first else 0):
            put(vector, place, get(work, (row + place, row - 1)))
        weight, head = make_reflection(vector)
        for place in counted(0, len(vector) if row > first else 0):
            put(work, (row + place, row - 1), head if place == 0 else 0.0)
        reflect_both_sides(work, basis, vector, weight, row, row, min(row + len(vector), last) + 1)


def turn_pair(one: Array, other: Array, cosine: Scalar, sine: Scalar) -> None:
    for place in counted(0, len(one)):
        x, y = get(one, place), get(other, place)
        put(one, place, cosine * x + sine * y)
        put(other, place, cosine * y - sine * x)


def finish_real_block(work: Array, basis: Array, values: Array, row: int) -> None:
    """Makes it triangular, unless its eigenvalues are complex."""
    a, b, c, d = block_at(work, row)
    scale = max(size_of(a - d), size_of(b), size_of(c))
    half = (a - d) / scale / 2
    square = half * half + (b / scale) * (c / scale)
    if square < 0:
        put(values, row, complex((a + d) / 2, scale * sqrt(-square)))
        put(values, row + 1, np.conjugate(get(values, row)))
        return
    step = scale * (half + copysign(sqrt(square), half)) if b != 0 else np.float64(0)
    cosine, sine, _ = rotation(step, c)
    turn_pair(work[row, row:], work[row + 1, row:], cosine, sine)
    turn_pair(work[: row + 2, row], work[: row + 2, row + 1], cosine, sine)
    if basis is not None:
        turn_pair(basis[:, row], basis[:, row + 1], cosine, sine)
    put(work, (row + 1, row), 0)
    put(work, (row, row), d + step)
    put(work, (row + 1, row + 1), d - b / step * c if step != 0 else a)
    put(values, row, get(work, (row, row)))
    put(values, row + 1, get(work, (row + 1, row + 1)))


def make_schur(work: Array, values: Array, basis: Array) -> bool:
    """`basis` starts as an identity, or is None. Tells whether the steps came to an end."""
    make_hessenberg(work, basis)
    last, steps = len(work) - 1, 0
    while last >= 0 and steps < MOST_STEPS * max(len(work), PATIENCE):
        first = last
        while first > 0 and not is_split_below(work, first - 1, last):
            first -= 1
        if first > 0:
            put(work, (first, first - 1), 0)
        if first == last:
            put(values, last, get(work, (last, last)))
            last, steps = last - 1, 0
        elif kind(work) == "f" and first == last - 1:
            finish_real_block(work, basis, values, first)
            last, steps = last - 2, 0
        else:
            steps += 1
            take_step(work, basis, first, last, shift_for(work, first, last, steps))
    return last < 0


def starts_block(work: Array, row: int) -> bool:
    return 0 <= row < len(work) - 1 and bool(get(work, (row + 1, row)) != 0)


def rest_of_row(work: Array, row: int, vector: Array, start: int) -> Scalar:
    total = np.complex128(0)
    for place in counted(start, len(vector)):
        total -= get(work, (row, place)) * get(vector, place)
    return total


def substitute(work: Array, value: Scalar, place: int) -> Array:
    """The eigenvector of the Schur form for the value at a place, up to its last element that is not zero."""
    row = place - 1 if starts_block(work, place - 1) else place
    vector = new_array((row + 1 + int(starts_block(work, row)),), np.complex128, True)
    put(vector, row, 1)
    if starts_block(work, row):
        a, b, c, d = block_at(work, row)
        x, y = (np.complex128(b), value - a) if size_of(b) >= size_of(c) else (value - d, np.complex128(c))
        size = max(size_of(x), size_of(y))
        vector[row], vector[row + 1] = x / size, y / size
    # A repeated eigenvalue would be divided by nothing.
    least = max(SPACING * size_of(value), 2.0**-500)
    raised = lambda pivot: pivot if size_of(pivot) >= least else np.complex128(least)
    while row > 0:
        lower = rest_of_row(work, row - 1, vector, row)
        if starts_block(work, row - 2):
            a, b, c, d = block_at(work, row - 2)
            rows = (
                (a - value, np.complex128(b), rest_of_row(work, row - 2, vector, row)),
                (np.complex128(c), d - value, lower),
            )
            top, bottom = rows if size_of(a - value) >= size_of(c) else (rows[1], rows[0])
            factor = bottom[0] / top[0]
            put(vector, row - 1, (bottom[2] - factor * top[2]) / raised(bottom[1] - factor * top[1]))
            put(vector, row - 2, (top[2] - top[1] * get(vector, row - 1)) / raised(top[0]))
            row -= 2
        else:
            put(vector, row - 1, lower / raised(get(work, (row - 1, row - 1)) - value))
            row -= 1
        size = max(size_of(get(vector, row)), size_of(get(vector, row + 1)))
        for each in counted(row, len(vector) if size > LARGE else row):
            put(vector, each, get(vector, each) / size)
    return vector


def find_vectors(work: Array, values: Array, basis: Array, vectors: Array) -> None:
    """Each has a length of one, and a complex one is turned so that its largest element is real."""
    for column in counted(0, len(values)):
        own, total, largest = substitute(work, get(values, column), column), np.float64(0), np.complex128(0)
        for row in counted(0, len(values)):
            element = -rest_of_row(basis, row, own, 0)
            put(vectors, (row, column), element)
            total += element.real * element.real + element.imag * element.imag
            largest = element if abs(element) >= abs(largest) else largest
        factor = (np.complex128(1) if largest.imag == 0 else np.conjugate(largest) / abs(largest)) / sqrt(total)
        for row in counted(0, len(values)):
            put(vectors, (row, column), get(vectors, (row, column)) * factor)
