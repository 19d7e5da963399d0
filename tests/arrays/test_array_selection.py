"""Functions that take, put and choose elements."""

from array_tables import check, table


@table("""
    np.take(v, p)
    a.take(p, k)
    np.take(t, n), np.take(t, n, axis=2), np.take(t, [[0, 1]], axis=k)
    np.take(v, p, mode="wrap"), np.take(v, p, mode="clip")
    np.take(w, [3, 2, 1, 0], out=w), np.take(d, 1), np.take([1, 2], [True, False]), np.take(z, [0])
    np.take_along_axis(a, np.argsort(a.real, axis=k), k), np.take_along_axis(b, p[:2], None)
    np.take_along_axis(b, p[None], 1)
    np.take_along_axis(b, p, 1)  # raises
    np.put_along_axis(a, np.zeros((1, 1), int), 50, k)
    np.put_along_axis(b, p[None], p, 1); np.put_along_axis(b, p, 1, None)
    np.put(a, p, [7, 8])
    v.put(p, 7, mode="wrap"); np.put(b, p, p, "clip"); np.put(w, [1, 2], w); np.put(w, [0], [])
    np.putmask(a, a.real > 3, [7, 8, 9]); np.putmask(w, [1, 0, 1, 1], w[::-1]); np.putmask(b, b > 3, 0)
    np.putmask(w, b > 3, 0)  # raises
    np.place(a, a.real > 3, [7, 8, 9]); np.place(w, w < 0, [])
    np.place(w, w > 0, [])  # raises
    np.flatnonzero(a), np.argwhere(a), np.argwhere(z), np.argwhere(w > 1), np.flatnonzero([0, 1])
    np.compress([True, False, True], a, k)
    b.compress(w > 1), np.extract(a.real > 3, a), np.extract([0, 1], w)
    np.choose(p, (1, 2.5, z)), np.choose(p, [10, 20, 30], mode="clip")
    np.choose(p, (w[:1], 1, 2), mode="wrap"), np.choose(b % 3, b), (b > 3).choose([b, -b]), np.choose(1, (5, 6))
    np.choose([0, 1], [[1, 2], [3, 4]], out=np.zeros(2, int))
    np.select([a.real > 5, a.real > 2], [a, -a]), np.select((b > 5, w > 1), (w, 2), default=-1.5)
    np.select([w > 1, w < 2], [1, 2], z), np.select((True,), (b,))
    np.select([w > 1], [1, 2])  # raises
    np.copyto(a, 7); np.copyto(b, b[::-1], where=b > 3); np.copyto(w, [[1, 2, 3, 4]]); np.copyto(w, 0, where=n > 0)
    np.copyto(b, w, casting="unsafe")
    a.fill(7); z.fill(n); b.fill(2.5); d.fill(d[1])
    b.fill(300)  # raises
    np.diagonal(a, n), np.diag(a, n), np.trace(a, n), np.diag(w, n), np.diagflat(b, n)
    t.diagonal(1, k, 2)
    b.diagonal()[0] = 1  # raises
    np.diag(t)  # raises
    np.fill_diagonal(a, 50); np.fill_diagonal(b, [7, 8])
    x = np.zeros((7, 3)); y = np.zeros((2, 2, 2)); np.fill_diagonal(x, w, n > 0); np.fill_diagonal(y, 1); x, y
    np.tril(a, n), np.triu(a, n), np.triu(w)
    np.triu(t), np.tril(d[None])
    np.tril_indices(n), np.triu_indices(3, n, 4), np.tril_indices_from(b, n), np.triu_indices_from(b)
    np.diag_indices(n), np.diag_indices(2, 3), np.diag_indices_from(b[:, :3])
    np.unravel_index(p + 1, (2, 3)), np.unravel_index(p + 1, (2, 3, 2), order="F")
    np.unravel_index(n, (2, 2)), np.unravel_index(b, b.shape)
    np.ravel_multi_index((p, 1), (3, 4))
    np.ravel_multi_index((p, p), (3, 4), mode=("wrap", "clip"), order="F"), np.ravel_multi_index([1, 2], b.shape)
    b[np.s_[1:, ::2]], w[np.s_[1]], b[np.index_exp[1] + np.index_exp[:2]], np.mask_indices(3, np.triu, n)
    np.piecewise(b, [b < 3, b > 8], [-1, lambda x: x * 2, 5]), np.piecewise(w, w > 9, [np.max])
    np.piecewise(w, [w > 1], [1, 2, 3])  # raises
    b[np.ix_([0, 2], w > 1)], np.ix_(p, [])
""")
def test_selection(code):
    check(code)
