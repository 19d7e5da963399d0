import random

import numpy as np
from harness import agree, assert_same, raises

import kernbox as kb


def check_scalars():
    everything = (True, 2**62, -0.0, float("nan"), 2.0, 1 - 0j, "é😀", b"\xff", None, np.float32(0.1), np.uint64(2**63))
    agree(lambda *values: values, *everything, np.bool(True), np.int32(-3), np.complex64(2j), np.datetime64("2020-01"))
    agree(lambda n: n * 0.5 if n % 2 else n, 4)
    agree(lambda x, kind: (x.astype(kind), x.dtype, range(len(x))), np.ones(2), np.float32)
    with raises(OverflowError, "64 bits"):
        kb.njit(lambda n: n)(2**64)


def check_containers():
    def change(items, table, seen, rows):
        items.append(0.5)
        table["b"] = table["a"] + len(items)
        seen.add(3)
        rows[1].append(np.ones(1))
        return {key: [value] for key, value in table.items()}, 2 in seen

    agree(change, [1, 2], {"a": 1}, {1, 2}, [[np.zeros(1)], []])

    @kb.njit
    def fail(first, second):
        first.append(1)
        if len(second) > 1:
            raise KeyError(len(second))
        return second

    fixed = frozenset({1})
    agree(lambda: fixed)

    items = []
    assert fail(items, items) is items
    with raises(KeyError, "^2$") as caught:
        fail(items, items)
    assert items == [1, 1] and caught.exception.args == (2,)


def draw(generator):
    return generator.random(), generator.normal(), generator.random(200).sum()


def check_generators_continue():
    for make in (np.random.default_rng, np.random.RandomState):
        ours, theirs, kernel = make(1), make(1), kb.njit(draw)
        for _ in range(3):
            np.testing.assert_allclose(kernel(ours), draw(theirs), rtol=1e-14)
            assert ours.normal() == theirs.normal()
    ours, theirs = np.random.default_rng(2), np.random.default_rng(2)
    assert kb.njit(lambda: ours.integers(0, 10, dtype=np.int32))() == theirs.integers(0, 10, dtype=np.int32)
    assert ours.bit_generator.state == theirs.bit_generator.state
    with raises(kb.CompileError, "Philox"):
        kb.njit(draw)(np.random.Generator(np.random.Philox(0)))


def check_global_streams_follow_their_seeds():
    def both():
        return np.random.rand(), np.random.randint(1000), np.random.rand(700)[-1], random.random()

    outcomes = []
    for function in (kb.njit(both), both):
        np.random.seed(3)
        random.seed(4)
        outcomes.append((function(), function(), np.random.rand(), random.random()))
    assert_same(*outcomes)
    kb.njit(lambda: np.random.seed(5))()
    assert np.random.rand() == np.random.RandomState(5).rand()


def check_default_integers_have_64_bits():
    def made(small):
        return np.arange(3), np.zeros(2, int), np.array([1]), small.argmax(), small.sum(), np.zeros(1, np.intp)

    small = np.array([100, 120], np.int8)
    for ours, theirs in zip(kb.njit(made)(small), made(small), strict=True):
        assert (ours.dtype, theirs.dtype) == (np.int64, np.int32) and np.array_equal(ours, theirs)
    agree(lambda x: (x + 1, x * x, x[x - 1], x.astype(np.int32)), np.arange(3))


def check_keys_that_javascript_would_merge():
    agree(lambda x: {v: i for i, v in enumerate(x)}, np.array([np.nan, -0.0, np.nan]))
    agree(lambda x: ({x: 1}, {x}), -0.0)
    agree(lambda table: table.update({1.5: 0}), {float("nan"): 1, -0.0: 2, float("nan"): 3})
    agree(lambda n: {chr(n) + chr(0xDE00): 1, chr(0x1F600): 2}, 0xD83D)


def check_text_keeps_its_class_and_characters():
    for text in (np.str_("é"), np.bytes_(b"a\xff"), "\ud800"):
        agree(lambda one, table: (one, len(one), repr(one), table[one], one + one), text, {text: 1})
        agree(lambda items: items.append(items[0]), [text])
    for names in (["ab", "c"], [b"ab", b"c"]):
        agree(lambda x: (x[0], {x[1]: 1}), np.array(names))


def check_changes_before_a_memory_error_of_the_kernels_own():
    @kb.njit
    def give_up(items):
        items.append(2)
        raise MemoryError("too many")

    with raises(MemoryError, "too many"):
        give_up(items := [1])
    assert items == [1, 2]


def check_print_options():
    def write(x):
        return str(x), repr(x), f"{x}", str([x]), repr(x.sum()), f"{x.sum():.1f}"

    numbers = np.array([1.23456, -0.0, 1e-9, 7])
    long = np.arange(2400.0).reshape(2, 1200) / 8
    for options in ({"precision": 2, "suppress": True}, {"legacy": "1.25", "linewidth": 20, "edgeitems": 2}, {}):
        with np.printoptions(**options):
            for x in (numbers, numbers.astype(np.float32), numbers * 1j, long, np.array(1.23456), np.zeros((0, 2))):
                agree(write, x)
    with np.printoptions(precision=2, nanstr="?"):
        agree(lambda *x: str(x), np.array([np.nan, -np.inf]), numbers > 1, np.array(["a"]), np.uint64(2**64 - 1))
        with raises(kb.CompileError, "in Pyodide.*print option"):
            kb.njit(lambda x: str(x))(numbers.astype(">f8"))
    with np.printoptions(threshold=5000), raises(kb.CompileError, "in Pyodide.*edges"):
        kb.njit(write)(long)
