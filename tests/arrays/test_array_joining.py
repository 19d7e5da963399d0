"""Joining, splitting, repeating, moving and padding."""

import numpy as np
import pytest
from array_tables import check, check_refused, numbered, table

import kernbox as kb


@table("""
    np.concatenate((v, w, v)), np.concatenate([v, v[::2]]), np.concat((v, [1, 2]))
    np.concatenate((a, b), k)
    np.concatenate((a, w, 1.5), axis=None), np.concatenate(b), np.concatenate([[1, 2], [3]])
    np.concatenate([w[:i] for i in range(n)])
    np.concatenate((w, b))  # raises
    np.concatenate((z, z))  # raises
    np.concatenate((w, w), out=np.zeros(n + 3)), np.concatenate((w, w), dtype=int, casting="unsafe")
    np.concatenate((d, d)), np.stack([d, d], 1)
    np.stack((a, a), k), np.stack([w, w]), np.stack((z, 1))
    np.stack((v, w))  # raises
    np.vstack((a, w)), np.vstack([w, w]), np.vstack((1, 2))
    np.hstack((a, a)), np.hstack((w, 1, [2])), np.dstack((a, a)), np.column_stack((w, b.T, w))
    np.append(v, 1), np.append(b, [[1, 2]]), np.append(b, w[None], axis=0)
    np.block([[b, b], [b[:1], b[:1]]]), np.block([w, w]), np.block([[1, 2], [3, 4]]), np.block(w)
    np.block([[b, w[:3, None]], [w, 1]])
    np.split(v, n)
    np.split(a, 2, k)
    np.array_split(v, n)
    np.split(w, p), np.split(b, [1, n], axis=1), np.split(w, (3, 1)), np.split(w, [])
    x, y = np.hsplit(b, 2); x[...] = y; np.vsplit(b, 3), np.dsplit(t, [1]), np.hsplit(w, 2)
    np.vsplit(w, 2)  # raises
""")
def test_joining(code):
    check(code)


@table("""
    np.repeat(w, n), np.repeat(v, 2), np.repeat(3, 2)
    a.repeat(2, k), np.repeat(a, 2)
    np.repeat(w, p)  # raises
    np.repeat(w[: len(p)], p % 3)
    np.repeat(a, [1, 0, 2], axis=0), np.repeat(b, [2], 1)
    np.tile(w, n), np.tile(v, 2)
    np.tile(a, 2), np.tile(a, (2, 1, 3)), np.tile(z, 2)
    np.resize(a, (2, n))
    np.roll(v, n), np.roll(b, n), np.roll(z, 1)
    np.roll(a, n, k)
    np.roll(t, (1, -2), (0, 2)), np.roll(t, 1, (1, 1)), np.roll(b, (1, 2), 1)
    w[:] = np.roll(w, 1)
    np.flip(t), np.flip(t, k), np.flip(t, (0, 2)), np.flipud(t), np.fliplr(t), np.flip(np.array(2))
    np.flip(b, 1)[0, 0] = 50; np.rot90(b)[0, 1] = 60
    np.fliplr(w)  # raises
    np.rot90(a, n), np.rot90(a)
    np.rot90(t, n, (k, 0))
    np.delete(v, n)
    np.delete(a, p, 1)
    np.delete(b, 1, k), np.delete(b, [0, 5]), np.delete(w, slice(n, None, -2)), np.delete(w, w > 1), np.delete(w, [])
    np.insert(v, n, 9)
    np.insert(w, p.astype(int), p)
    np.insert(a, 1, 7, k), np.insert(b, 2, [7, 8, 9], axis=1), np.insert(b, [2], [[7], [8], [9]], axis=1)
    np.insert(w, [4, 0, 4], [7, 8, 9]), np.insert(w, 1, [7, 8]), np.insert(w, slice(1, 3), 0)
    np.insert(b, [1, 1], w, 0)
    np.repeat(d, 2), np.tile(d, 2), np.roll(d, 1), np.delete(d, 1), np.insert(d, 1, d[3]), np.pad(d, 1, "edge")
    np.trim_zeros(v), np.trim_zeros(np.array([0, 1, 0, 2, 0]), "f"), np.trim_zeros(w * 0), np.trim_zeros(b[0] % 2, "b")
    np.pad(v, n)
    np.pad(a, ((1, 2), (0, 3))), np.pad(a, (1, 2), constant_values=((1, 2), (3, 4))), np.pad(z, 1)
    np.pad(t, 1, constant_values=7), np.pad(w, [[1, 2]], "empty")[1:-2]
    np.pad(w, 1, "edge", constant_values=1)  # raises
""")
def test_rearranging(code):
    check(code)


@pytest.mark.parametrize(
    "mode",
    [
        *("'edge'", "'wrap'", "'reflect'", "'symmetric'", "'maximum'", "'minimum', stat_length=(1, 2)", "'mean'"),
        *("'median'", "'linear_ramp', end_values=(5, -4)", "'reflect', reflect_type='odd'"),
        "'symmetric', reflect_type='odd'",
    ],
)
def test_padding_modes(mode):
    arrays = [numbered((3, 4)), numbered((4, 1), np.int32).T, numbered((0, 2))]
    check(f"np.pad(x, s, {mode})", rtol=1e-14, x=arrays, s=[np.array([[1, 2], [0, 3]]), np.array([[0, 0], [11, 9]])])


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("np.concatenate(x for x in b)", "must be in a sequence"),
        ("np.concatenate((w, w), dtype=int)", "cannot cast"),
        ("np.pad(w, 1, 'mirror')", "the mode of np.pad"),
        ("np.pad(w, 1.5)", "signed integers"),
    ],
)
def test_refused(code, message):
    check_refused(code, message)


@pytest.mark.parametrize(
    "function",
    [
        lambda x, n: np.repeat(x, n),
        lambda x, n: np.repeat(x, [n]),
        lambda x, n: np.tile(x, (n, 4)),
        lambda x, n: np.pad(x, n),
        lambda x, n: np.resize(x, (n, 4)),
        lambda x, n: np.concatenate([np.broadcast_to(x[0], n)] * 4),
    ],
)
def test_a_size_that_overflows_is_an_error(function):
    with pytest.raises(ValueError):
        kb.njit(function)(np.ones(4, np.uint8), 2**62)


def test_a_result_over_four_gibibytes():
    @kb.njit
    def far_apart(row):
        padded = np.pad(row, (2**32, 3))
        padded[[-1, 5]] = 9
        return padded, padded[np.array([2**32 + 1, -1])]

    padded, picked = far_apart(np.array([1, 2], np.uint8))
    assert (len(padded), padded[-5:].tolist(), picked.tolist()) == (2**32 + 5, [1, 2, 0, 0, 9], [2, 9])
