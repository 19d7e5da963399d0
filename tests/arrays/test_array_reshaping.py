"""Views with another shape, which must share memory exactly when NumPy's do."""

import itertools
import math

from array_tables import check, numbered, table


@table("""
    a.reshape(-1), a.reshape(1, -1), a.reshape((a.size, 1, 1)), np.reshape(a, [-1]), z.reshape(1, 1)
    a.reshape(n, -1)
    a.reshape(n, 6)
    t.reshape(4, n, 3, order="F")
    a.reshape(-1, order="A")
    v.reshape(())
    b.reshape(2**62, 2**62, 12)  # raises
    b.reshape(2**62 + 3, 4)  # raises
    a.reshape(-1, copy=False)[...] = 7
    a.reshape(-1, copy=True)[...] = 7
    (b + 1).reshape(2, 6) * 2, (b.T * 2).reshape(6, 2)
    t.ravel(), t.ravel("F"), t.ravel("A"), t.ravel("K"), np.ravel(3), z.ravel(), np.ravel([[1], [2]])
    a.ravel()[...] = 7
    v.ravel()[...] = 7
    a.ravel("K")[...] = 7
    a.flatten(), a.flatten("F"), a.flatten("K")
    a.flatten()[...] = 7
    t.T, z.T, t.transpose(), t.transpose(1, 0, 2), t.transpose((2, -3, 1)), np.transpose(t)
    np.permute_dims(t, [0, 2, 1])
    t.transpose(k, 0, 2)
    t.T[0] = 7
    t.swapaxes(0, k), np.swapaxes(t, -1, 1), t.mT, np.matrix_transpose(t)
    np.moveaxis(t, 0, -1), np.moveaxis(t, (0, 1), (2, 0)), np.moveaxis(t, k, 1)
    np.moveaxis(t, (0, k), (1, 0))
    np.rollaxis(t, k), np.rollaxis(t, 0, k), np.rollaxis(t, 0, 3)
    np.expand_dims(a, k), np.expand_dims(z, 0), np.expand_dims(a, (3, 0))
    a.squeeze(k)
    np.squeeze(a[None, :, None], (0, 2)), np.zeros((1, 3, 1)).squeeze()
    np.atleast_1d(z), np.atleast_2d(1, v, t), np.atleast_3d(z, w, b, t)
    np.broadcast_to(v, (2, 6)), np.broadcast_to(1.5, 3)
    np.broadcast_to(a, (n, 3, 4))
    np.broadcast_to(a, 4)  # raises
    np.broadcast_to(w, (2**62, 2**62, 4))  # raises
    np.broadcast_to(w, (2, 4))[0, 0] = 1  # raises
    np.where(a > 3, a, 0), np.where(b, 1, 2.5), np.where(b > 3, w, b), np.where(True, 1, 2), np.where([1, 0], (1, 2), z)
    np.where(a), np.nonzero(v), t.nonzero()
""")
def test_reshaping(code):
    check(code)


def test_reshape_is_a_view_exactly_when_numpy_makes_one():
    base = numbered((4, 6, 4))
    cuts = [base[:2, :3], base[::2, ::2], base[:1], base[:, :1].repeat(6, 1)[::-1, ::-1, ::-1][:1], base[:, :, 1:2]]
    arrays = [cut.transpose(axes) for cut in cuts for axes in itertools.permutations(range(3))]
    shapes = [shape for shape in itertools.product((1, 2, 3, 4, 6, 8, 12, 24), repeat=3) if math.prod(shape) == 24]
    check("y = x.reshape(s); y[...] = np.arange(24).reshape(s)", x=arrays, s=shapes)
