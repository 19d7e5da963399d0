"""The routine `fft.transform`, for a module that has no host.

A length with only small factors takes one of Stockham's passes for each. Any other becomes a convolution, by
Bluestein's method.
"""

import numpy as np

from ..core.arrays import each_index
from ..primitives import Array, Scalar, counted, get, kind, make_complex, new_array, outlined, put

# Above this, the three transforms of a convolution take less time than a pass.
LARGEST_RADIX = 61


@outlined
def root_of_unity(step: int, count: int) -> Scalar:
    """`exp(-2j * pi * step / count)`. Whole quarter turns are exact."""
    quarters = (8 * step + count) // (2 * count)
    angle = np.float64(4 * step - quarters * count) / count * (np.pi / 2)
    real, imaginary = np.cos(angle), 0.0 - np.sin(angle)
    if quarters & 1:
        real, imaginary = imaginary, 0.0 - real
    return make_complex(0.0 - real, 0.0 - imaginary) if quarters & 2 else make_complex(real, imaginary)


def has_small_factors(count: int) -> bool:
    for factor in counted(2, LARGEST_RADIX + 1):
        while count % factor == 0:
            count //= factor
    return count == 1


def run_pass(source: Array, target: Array, roots: Array, radix: int, stride: int) -> None:
    """Splits each of `stride` interleaved transforms into `radix` shorter ones."""
    part = len(roots) // radix
    for group in counted(0, part // stride):
        start = group * stride
        if radix == 2:
            twiddle = get(roots, start)
            for lane in counted(start, start + stride):
                first, second = get(source, lane), get(source, lane + part)
                put(target, start + lane, first + second)
                put(target, start + lane + stride, (first - second) * twiddle)
            continue
        for output in counted(0, radix):
            twiddle = get(roots, start * output)
            for lane in counted(0, stride):
                total, turn = get(source, start + lane), 0
                for term in counted(1, radix):
                    turn = turn + output - radix if turn + output >= radix else turn + output
                    total += get(source, start + lane + term * part) * get(roots, turn * part)
                put(target, start * radix + output * stride + lane, total * twiddle)


@outlined
def transform_line(pair: Array, roots: Array) -> None:
    """Transforms the first row forward, for a length with small factors. The passes go to and from the second."""
    side, stride, radix = 0, 1, 2
    while stride < len(roots):
        while len(roots) // stride % radix != 0:
            radix += 1
        run_pass(get(pair, side), get(pair, 1 - side), roots, radix, stride)
        side, stride = 1 - side, stride * radix
    for place in counted(0, side * len(roots)):
        put(pair, (0, place), get(pair, (1, place)))


def convolve(pair: Array, roots: Array, chirp: Array, response: Array) -> None:
    """Transforms as many of the first row's elements as the chirp has. The others are zero."""
    line = get(pair, 0)
    for place in counted(0, len(chirp)):
        put(line, place, get(line, place) * get(chirp, place))
    transform_line(pair, roots)
    for place in counted(0, len(line)):
        put(line, place, np.conjugate(get(line, place) * get(response, place)))
    transform_line(pair, roots)
    for place in counted(0, len(chirp)):
        put(line, place, np.conjugate(get(line, place)) * get(chirp, place))


def prepare_convolution(pair: Array, roots: Array, chirp: Array, response: Array) -> None:
    square = 0
    for place in counted(0, len(chirp)):
        put(chirp, place, root_of_unity(square, 2 * len(chirp)))
        square = (square + 2 * place + 1) % (2 * len(chirp))
        for each in (place, -place & (len(response) - 1)):
            put(pair, (0, each), np.conjugate(get(chirp, place)) / len(response))
    transform_line(pair, roots)
    for place in counted(0, len(response)):
        put(response, place, get(pair, (0, place)))


def read_line(line: Array, given: Array, points: int, is_forward: bool, is_half: bool) -> None:
    """A backward transform is the conjugate of the forward one of the conjugate."""
    line.fill(0)
    for place in counted(0, min(len(given), points // 2 + 1 if is_half else points)):
        value = get(given, place)
        put(line, place, value if is_forward else np.conjugate(value))
        if is_half and (place == 0 or 2 * place == points):
            put(line, place, value.real)
        elif is_half:
            put(line, points - place, value)


def transform_in_loops(direction: str, points: int, scale: float, source: Array, target: Array) -> None:
    is_direct, size = has_small_factors(points), 1
    while size < 2 * points - 1:
        size *= 2
    size = points if is_direct else size
    pair, roots = new_array((2, size), np.complex128, True), new_array((size,), np.complex128)
    line = get(pair, 0)
    for step in counted(0, size):
        put(roots, step, root_of_unity(step, size) if 2 * step <= size else np.conjugate(get(roots, size - step)))
    chirp = new_array((0 if is_direct else points,), np.complex128)
    response = new_array((0 if is_direct else size,), np.complex128)
    if not is_direct:
        prepare_convolution(pair, roots, chirp, response)
    for index in each_index(source.shape[:-1]):
        read_line(line, source[index], points, direction == "forward", kind(target) == "f")
        if is_direct:
            transform_line(pair, roots)
        else:
            convolve(pair, roots, chirp, response)
        for place in counted(0, target.shape[-1]):
            value = get(line, place)
            real, imaginary = value.real * scale, (value.imag if direction == "forward" else 0.0 - value.imag) * scale
            if kind(source) == "f" and (place == 0 or 2 * place == points):
                imaginary = np.float64(0)
            put(target, (*index, place), real if kind(target) == "f" else make_complex(real, imaginary))
