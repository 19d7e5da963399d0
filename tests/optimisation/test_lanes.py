"""Each lane of a vectorised loop does what its iteration does in Python."""

import re

import numpy as np
import pytest

from support.arrays import sample
from support.compare import check_kernel, compiled
from support.source import doing

SIZE = 67


def check_vectorised(statements, *all_arguments):
    function = doing(statements, "x, y")
    for arguments in all_arguments:
        check_kernel(function, *arguments)
    assert re.search("(?<!partly )vectorised, ", compiled(function).explain())


def around(body, before="pass", result="None"):
    lines = "".join(f" ;;     {line}" for line in body.split(" ;; "))
    return f"{before} ;; for i in range(len(y)):{lines} ;; return {result}"


@pytest.mark.parametrize(
    ("source", "target", "expression"),
    [
        ("uint8", "int64", "x[i]"),
        ("int8", "int8", "int(x[i]) >> 9"),
        ("int16", "int64", "np.uint32(x[i])"),
        ("int64", "float64", "x[i] >> 20"),
        ("int64", "int64", "min(x[i], y[i])"),
        ("uint64", "uint64", "max(x[i], y[i])"),
        ("float64", "float64", "x[i] if (x[i] > 0) != (len(x) > 3) else y[i]"),
    ],
)
def test_an_operation_keeps_its_sign_and_its_high_bits(source, target, expression):
    arguments = sample(source, SIZE, special=True), sample(target, SIZE, seed=1, special=True)
    check_vectorised(around(f"y[i] = {expression}"), arguments)


@pytest.mark.parametrize("index", ["len(y) - i", "len(y) - 1 - i", "i << 1", "i + 3", "i - 3"])
def test_an_index_just_out_of_range_raises_at_its_iteration(index):
    x = sample(shape=2 * SIZE)
    check_vectorised(
        around(f"y[i] = np.sqrt(abs(x[{index}]))"), *((x[:size], np.zeros(64)) for size in (63, 64, 65, 126, 127))
    )


def test_every_lane_of_an_index_that_stays_in_the_loop_is_checked():
    x = sample(shape=SIZE)
    check_vectorised(around("if i != 5: y[i] = np.sqrt(abs(x[i]))"), *((x[:size], np.zeros(64)) for size in (63, 64)))


@pytest.mark.parametrize(
    ("before", "body"),
    [
        ("s = 7", "s += x[i] > 0"),
        ("s = 0.0", "s = s * 0.5 + x[i] ;; y[i] = np.sqrt(abs(s)) / 3"),
        ("s = 0.0", "if x[i] > 0: ;;     s += 1 / float(x[i]) ;;     y[i] = np.sqrt(x[i]) / 3"),
    ],
)
def test_a_carried_value_passes_through_every_lane(before, body):
    x = sample(shape=SIZE)
    x[20] = 0
    check_vectorised(around(body, before, "s"), (x, np.ones(SIZE)))


def test_a_carried_integer_is_an_extreme_only_if_it_is_what_was_compared():
    function = doing(around("s = y[i] if x[i] < s else s", "s = np.int64(0)", "s"), "x, y")
    check_kernel(function, sample("int64", SIZE), sample("int64", SIZE, seed=1))


def test_a_sum_of_negative_zeros_in_any_order_is_negative():
    function = doing(around("s += y[i]", "s = np.float64(-0.0)", "s"), "y")
    check_kernel(function, np.full(SIZE, -0.0), options={"fastmath": True})


def test_a_lane_that_leaves_an_inner_loop_skips_its_else():
    body = (
        "z = x[i] ;; for j in range(len(x)): ;;     z = z * z - 1 ;;     if z > 2: break ;; else: z = -9.0 ;; y[i] = z"
    )
    check_vectorised(around(body), (sample(shape=SIZE), np.zeros(SIZE)))


def test_a_shifted_index_meets_what_an_earlier_lane_stored():
    function = doing("for i in range(len(y) // 4): y[4 * i] = np.sqrt(y[i << 1]) / 3", "y")
    check_kernel(function, np.arange(256.0))


def test_a_fused_complex_number_keeps_its_parts_apart():
    check_kernel(doing("return -x + y", "x, y"), sample("complex128", SIZE), sample("complex128", SIZE, seed=1))


@pytest.mark.parametrize("index", ["i + j", "len(y) - 1 - i - j"])
def test_windows_that_overlap_are_stored_in_pythons_order(index):
    statements = f"""
        for i in range(len(x)):
            level = x[i]
            for j in range(len(y) - len(x)):
                level = np.sqrt(abs(level) + 1)
                y[{index}] = level
    """
    check_vectorised(statements, *((sample(shape=SIZE), np.zeros(SIZE + width)) for width in (1, 5)))
