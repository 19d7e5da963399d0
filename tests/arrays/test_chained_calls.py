"""Random chains of views, calls and stores on tiny arrays, where the compiler knows most about lengths."""

import random

import numpy as np
import pytest

from support.compare import check_kernel
from support.source import doing

# `Q` is the array so far, `b` a vector and `k` a small integer.
SAME_RANK = (
    "Q.copy()", "Q[:1]", "Q[:2]", "Q[-1:]", "Q[1:]", "Q[:-1]", "Q[::-1]", "Q[::2]", "Q[k:]", "Q[:k]", "Q[k:k + 1]",
    "Q[k::-1]", "Q[1:2]", "Q[2:1]", "Q[:0]", "Q[::k or 1]", "Q + 1", "Q * Q", "-Q", "abs(Q)", "Q + Q[:1]",
    "Q - Q[-1:]", "Q + Q[::-1]", "Q.T", "Q.astype(np.float64)", "Q.astype(np.int64)", "np.where(Q > 0, Q, 0)",
    "np.where(Q > 0, Q[:1], Q)", "np.sort(Q)", "np.argsort(Q, kind='stable')", "np.cumsum(Q, 0)", "np.cumsum(Q, -1)",
    "np.diff(Q)", "np.roll(Q, k)", "np.roll(Q, 1, 0)", "np.flip(Q)", "np.repeat(Q, 2, 0)", "np.repeat(Q, abs(k), -1)",
    "np.tile(Q, 2)", "np.concatenate((Q, Q))", "np.concatenate((Q[:1], Q, Q[-1:]))", "np.maximum(Q, 0)",
    "np.minimum(Q, Q[:1])", "np.clip(Q, -1, 2)", "np.zeros_like(Q)", "np.ones_like(Q)", "np.full_like(Q, k)",
    "np.ascontiguousarray(Q)", "np.asfortranarray(Q)", "np.pad(Q, 1)", "np.take(Q, np.arange(min(len(Q), 2)), 0)",
    "Q[np.arange(len(Q))[::-1]]", "Q - Q.sum()", "Q - Q.sum(0)", "Q + Q.sum(-1, keepdims=True)",
    "Q + Q.max(initial=0)", "Q + Q[0]", "Q + Q[k]", "Q + len(Q)", "np.maximum.accumulate(Q)", "np.delete(Q, 0, 0)",
    "np.append(Q, Q[:1], 0)", "np.insert(Q, 0, 1, 0)", "Q[..., :1]", "Q[..., k:]", "Q[..., ::-1]", "np.sign(Q)",
    "Q // 2", "Q % 3", "(Q > 0) * Q", "np.broadcast_to(Q[:1], Q.shape)", "Q.reshape(Q.shape)",
    "np.stack((Q, Q)).sum(0)", "np.stack((Q, Q), -1)[..., k]", "Q[None][0]", "Q[None].max(0)", "Q[..., None].sum(-1)",
    "Q * np.arange(Q.shape[-1])", "np.array(Q)", "np.resize(Q, Q.shape)", "np.swapaxes(Q, 0, -1)",
    "np.isin(Q, Q[:1]) * 1",
)  # fmt: skip
VECTOR_TO_VECTOR = (
    "np.unique(Q)", "np.nonzero(Q)[0]", "Q + b", "Q * b[:1]", "np.append(Q, b)", "np.searchsorted(np.sort(Q), b)",
    "np.trim_zeros(Q)", "np.bincount(abs(Q).astype(np.int64) % 5)", "np.convolve(Q, b)", "Q + Q @ Q", "np.ediff1d(Q)",
    "np.arange(len(Q))", "np.union1d(Q, b)",
)  # fmt: skip
VECTOR_TO_MATRIX = (
    "Q[:, None]", "Q[None]", "Q[:, None] * b", "Q[:, None] + Q", "np.outer(Q, b)", "np.diag(Q)", "Q.reshape(-1, 1)",
    "Q.reshape(1, len(Q))", "np.stack((Q, Q))", "np.column_stack((Q, Q))", "np.broadcast_to(Q, (2, len(Q)))",
    "np.broadcast_to(Q[:, None], (len(Q), abs(k)))", "np.lib.stride_tricks.sliding_window_view(Q, 2)",
    "np.atleast_2d(Q)", "np.eye(len(Q)) * Q", "np.meshgrid(Q, b)[1]",
)  # fmt: skip
MATRIX_TO_MATRIX = (
    "Q @ Q.T", "Q.T @ Q", "np.triu(Q)", "np.tril(Q, k)", "Q[:1, :1]", "Q[:, :1] + Q[:1]", "np.hstack((Q, Q))",
    "np.rot90(Q)", "Q + b[:1]", "np.kron(Q[:2, :2], Q[:1])", "Q[:, ::2]",
)  # fmt: skip
MATRIX_TO_VECTOR = (
    "Q.ravel()", "Q.flatten()", "Q.sum(0)", "Q.sum(1)", "Q[0]", "Q[:, k]", "Q[-1]", "np.diag(Q)", "Q.max(0)",
    "Q.min(1)", "Q.argmax(1)", "Q.any(0) * 1", "Q[Q > 0]", "Q.reshape(-1)", "Q @ Q.sum(0)",
    "np.count_nonzero(Q, axis=1)", "np.einsum('ij->j', Q)",
)  # fmt: skip
STORES = (
    "Q += 1", "Q[:1] = k", "Q[1:] = Q[:-1]", "Q[:] = Q[::-1]", "Q[Q > 1] = 0", "Q[k:] *= 2", "Q[-1:] += Q[:1]",
    "Q.fill(2)", "Q.sort()", "for i in range(len(Q)): Q[i] += i", "for i in range(min(len(Q), 1)): Q[i] = Q[i] * 2",
    "for i in range(1, len(Q)): Q[i] += Q[i - 1]", "for i in range(len(Q[:2])): Q[i] += Q[0]",
    "if len(Q): Q[0] = Q[-1]", "np.add(Q, Q[:1], Q)", "for x in Q[:1].copy(): Q += x",
    "for i in range(abs(k)): Q[:1] += Q[-1:]",
)  # fmt: skip
# For each rank, the steps with the rank of their results.
STEPS = {
    1: [(SAME_RANK, 1), (SAME_RANK, 1), (VECTOR_TO_VECTOR, 1), (VECTOR_TO_MATRIX, 2)],
    2: [(SAME_RANK, 2), (SAME_RANK, 2), (MATRIX_TO_MATRIX, 2), (MATRIX_TO_VECTOR, 1)],
}


def chain(choices, rank):
    lines, name = [], "a"
    for step in range(choices.randint(2, 5)):
        templates, rank = choices.choice(STEPS[rank])
        lines.append(f"v{step} = {choices.choice(templates).replace('Q', name)}")
        name = f"v{step}"
        if choices.random() < 0.2:
            lines.append(choices.choice(STORES).replace("Q", name))
    return "\n".join([*lines, "return " + choices.choice((name, f"{name}.sum()", f"{name}, v0"))])


def tiny(choices, rank, dtype):
    shape = [choices.choice((0, 0, 1, 1, 2, 3, 9, 18)) for _ in range(rank)]
    return np.random.default_rng(choices.getrandbits(32)).integers(-3, 4, shape).astype(dtype)


@pytest.mark.parametrize("first", range(0, 300, 50))
def test_chains_give_numpys_answer(first):
    for seed in range(first, first + 50):
        choices = random.Random(seed)
        rank, dtype = choices.choice((1, 1, 2)), choices.choice(("f8", "f4", "i8", "i4"))
        function = doing(chain(choices, rank), "a, b, k")
        for _ in range(10):
            arguments = tiny(choices, rank, dtype), tiny(choices, 1, dtype), choices.randint(-2, 2)
            check_kernel(function, *arguments, rtol=1e-4, zero_sign=False)
