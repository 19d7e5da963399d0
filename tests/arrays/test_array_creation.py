"""New arrays."""

from array_tables import check, table


@table("""
    np.zeros(n), np.ones((2, n), np.int8), np.empty((n, 2), order="F").shape, np.full(n, 2.5), np.full((n, 4), w)
    np.zeros_like(a), np.ones_like(a, bool), np.full_like(a, 2.5), np.empty_like(a, shape=3).dtype, np.ones_like([1])
    np.arange(n), np.arange(1, n, 0.3), np.arange(10, n, -3, dtype=np.float32), np.arange(np.uint8(3))
    np.linspace(0, 1, n), np.linspace(0.1, -7, n, endpoint=False), np.linspace(-1, 9, n, dtype=int), np.linspace(1, 2)
    np.linspace(1, 2, n + 9, retstep=True), np.linspace(np.float32(1), 2, n)
    np.linspace(0, 1j, n), np.linspace(0, 1e-323, n)
    np.linspace(w, b, 3, axis=k), np.linspace([0, 1], 1, 4), np.linspace(z, 4, 3)
    np.eye(n), np.eye(3, n, 1, int), np.identity(n, bool)
    np.eye(3, k=n, order="F"), np.tri(n), np.tri(3, 4, n, np.int8)
    np.meshgrid(v, w), np.meshgrid(w, [1, 2], b, indexing="ij"), np.meshgrid(w, w, sparse=True), np.meshgrid(w)
    np.meshgrid(w, w)[0][...] = 7; np.meshgrid(w, b, sparse=True, copy=False)[1][...] = 7
    np.indices((2, n)), np.indices((n, 3), float, sparse=True), np.indices(b.shape)[1]
    np.fromfunction(lambda i, j: i * 10 + j, (2, n)), np.fromfunction(lambda i: i, (3,), dtype=int)
    np.mgrid[0:3, 1:6:2], np.mgrid[:n], np.mgrid[0:1:5j], np.ogrid[:2, 0:1:3j], np.mgrid[0:1:0.3, :2]
    np.r_[w, 1, [2, 3]], np.r_[0:n, 7], np.r_[0:1:3j], np.r_[b, b], np.c_[w, w], np.c_[b, [1, 2, 3]], np.c_[1, 2]
    x = np.ndarray((2, n), dtype=np.int8); x[...] = 1; x, isinstance(x, np.ndarray), type(x) is np.ndarray
    np.vander(v), np.vander(w, 3, True), np.vander([1, 2], 0)
    np.fromiter((x * x for x in range(5)), float, n), np.fromiter(w, int)
""")
def test_creation(code):
    check(code)


@table("""
    np.logspace(0, 2, n), np.logspace(1, 3, n, False, 2), np.logspace(0, 1, 3, base=[2.0, 3.0], axis=-1)
    np.geomspace(1, 1000, n), np.geomspace(-1, -8, n, endpoint=False)
    np.geomspace(w, 9, 3, axis=1), np.geomspace(1j, 9j, 3)
    np.geomspace(0, 1)  # raises
""")
def test_geometric_spacing(code):
    check(code, rtol=1e-14)
