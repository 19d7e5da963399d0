"""What `grad` and its relatives take, give and refuse."""

import dataclasses
import inspect
import math
from typing import NamedTuple

import numpy as np
import pytest
from scipy import optimize, special

import kernbox as kb
from support.derivatives import check_derivatives
from support.source import doing, returning

X = np.array([0.5, -1.5, 2.0])


@dataclasses.dataclass
class Layer:
    weights: np.ndarray
    bias: float
    name: str = "first"
    repeats: int = 2


class Point(NamedTuple):
    x: float
    y: float


def scaled(x, y, factor=2.0, *, shift=0.0):
    """A product."""
    return factor * (x + shift) * y**2


def test_argnums_choose_the_arguments():
    assert kb.grad(scaled)(3.0, 2.0) == 8
    assert kb.grad(scaled, 1)(3.0, 2.0) == 24
    assert kb.grad(scaled, (1, 0))(3.0, 2.0) == (24, 8)
    assert kb.grad(scaled, [0])(3.0, 2.0) == (8,)
    assert kb.value_and_grad(scaled, 2)(3.0, 2.0) == (24, 12)


def test_a_derivative_has_the_parameters_of_its_function():
    slope = kb.grad(scaled, 1)
    assert slope(y=2.0, x=3.0, shift=1.0) == 32
    assert (slope.__name__, inspect.signature(slope)) == ("scaled", inspect.signature(scaled))


def test_a_gradient_has_the_form_of_its_argument():
    def loss(tree):
        layer, point, table, rows = tree
        first = layer.repeats * (layer.weights**2).sum() * layer.bias
        return first + point.x * point.y + table["a"] * table["b"] ** 2 + sum(row.sum() * len(row) for row in rows)

    tree = Layer(X, 3.0), Point(2.0, 5.0), {"a": 2.0, "b": 3.0}, [np.ones(1), np.ones(2)]
    layer, point, table, rows = kb.grad(loss)(tree)
    assert (type(layer), layer.bias, layer.name, layer.repeats) == (Layer, 13, None, None)
    assert layer.weights.tolist() == (12 * X).tolist()
    assert (point, table, [row.tolist() for row in rows]) == (Point(5, 2), {"a": 9, "b": 12}, [[1], [2, 2]])


@pytest.mark.parametrize("x", [X.astype(np.float32), np.float32(1.5), np.array(1.5), np.float64(1.5), 1.5, X[:0]])
def test_a_gradient_has_the_type_of_its_argument(x):
    slope = kb.grad(lambda x: np.sum(np.sin(x)))(x)
    assert type(slope) is type(x) and np.result_type(slope) == np.result_type(x)
    np.testing.assert_allclose(slope, np.cos(x), rtol=1e-6)


def test_one_array_passed_twice_is_two_arguments():
    first, second = kb.grad(lambda a, b: a @ (b * b), (0, 1))(X, X)
    assert (first.tolist(), second.tolist()) == ((X * X).tolist(), (2 * X * X).tolist())
    assert kb.grad(lambda a, b: a @ b)(X, X).tolist() == X.tolist()


def test_arguments_that_overlap_and_are_written_are_refused():
    x = X.copy()
    with pytest.raises(ValueError, match="share"):
        kb.grad(doing("b[0] = 2 * a[1] ;; return a.sum()"))(x, x)
    assert x.tolist() == X.tolist()


@pytest.mark.parametrize("maker", [kb.grad, kb.jacobian, kb.hessian])
def test_the_effects_happen_once(maker, capsys):
    def noisy(x, rng, calls):
        print("called")
        calls[0] += 1
        x *= x
        return (x * rng.random(len(x))).sum()

    x, rng, calls, twin = X.copy(), np.random.default_rng(1), np.zeros(1, int), np.random.default_rng(1)
    weights = twin.random(3)
    np.testing.assert_allclose(
        maker(noisy)(x, rng, calls), np.diag(2 * weights) if maker is kb.hessian else 2 * X * weights
    )
    assert (capsys.readouterr().out, calls[0], x.tolist(), rng.random()) == (
        "called\n",
        1,
        (X * X).tolist(),
        twin.random(),
    )


@pytest.mark.parametrize("rows", [1, 3, 7])
def test_a_jacobian_has_the_axes_of_the_result_first(rows):
    matrix = np.arange(3.0 * rows).reshape(rows, 3) / 10
    np.testing.assert_allclose(kb.jacobian(lambda x, m: np.sin(m @ x))(X, matrix), np.cos(matrix @ X)[:, None] * matrix)


def test_jacobians_and_hessians_of_several_values_come_in_blocks():
    assert kb.jacobian(lambda a, b: (a * b, a + b), (0, 1))(2.0, 3.0) == ((3, 2), (1, 1))
    assert kb.hessian(lambda a, b: a * a * b, (0, 1))(2.0, 3.0) == ((6, 4), (4, 0))


def test_derivatives_of_derivatives_keep_their_variables_apart():
    assert kb.grad(kb.grad(kb.grad(lambda x: x**5)))(2.0) == 240
    assert kb.grad(lambda x: x * kb.grad(lambda y: x + y)(1.0))(3.0) == 1
    assert kb.grad(lambda x: kb.jvp(lambda y: x * y * y, (x,), (1.0,))[1])(3.0) == 12


def test_a_function_of_the_library_and_a_kernel_have_derivatives():
    assert kb.grad(math.sin)(0.0) == 1
    assert kb.grad(kb.vectorize(lambda x: x * x))(3.0) == 6
    assert kb.grad(kb.njit(error_model="numpy")(lambda x: 1 / x))(0.0) == -math.inf


def test_stop_gradient_gives_a_constant():
    def loss(x):
        return (x * kb.stop_gradient(x)).sum() + kb.stop_gradient(x[0]) ** 2

    assert kb.value_and_grad(loss)(X)[0] == loss(X) == kb.njit(loss)(X)
    assert kb.grad(loss)(X).tolist() == X.tolist()
    assert not kb.hessian(loss)(X).any()


@pytest.mark.parametrize(
    ("expression", "at", "slopes"),
    [
        ("abs(a[0]) + 2 * abs(a[1])", [0, -0.0], [1, 2]),
        ("max(a[0], a[1])", [1, 1], [1, 0]),
        ("min(a[0], a[1])", [1, 1], [1, 0]),
        ("np.maximum(a[0], a[1])", [1, 1], [0, 1]),
        ("np.maximum(a, 0).sum()", [0, 1], [0, 1]),
        ("np.clip(a, 0, 1).sum()", [0, 1], [1, 1]),
        ("a.max()", [1, 1], [1, 0]),
        ("a.min()", [1, 1], [1, 0]),
        ("np.sort(a) @ np.arange(3.0)", [1, 1, 0], [1, 2, 0]),
        ("math.hypot(a[0], a[1])", [0, 0], [0, 0]),
        ("np.linalg.norm(a) + np.linalg.norm(a, 3) + np.linalg.norm(a[None]) + a.std()", [0, 0], [0, 0]),
        ("np.floor(a[0]) + np.sign(a[1]) + int(a[0]) + (a[1] > 0)", [1, 0], [0, 0]),
        ("a[0] % 2 + np.sqrt(a[1])", [2, 0], [1, math.inf]),
        ("np.interp(a[0], np.arange(3.0), np.array([0, 2, 5 + a[1]]))", [1, 0], [3, 0]),
        ("a[0] ** a[1]", [0, 2], [0, 0]),
    ],
)
def test_the_slope_at_a_kink(expression, at, slopes):
    function, at = returning(expression, "a"), np.array(at, float)
    assert kb.grad(function)(at).tolist() == slopes
    assert [kb.jvp(function, (at,), (along,))[1] for along in np.eye(len(at))] == slopes


@pytest.mark.parametrize(
    "expression",
    [
        "np.linalg.norm(a) ** 2",
        "(np.linalg.norm(a[None], 3, 1) ** 2).sum()",
        "(np.abs(np.fft.fft(a + 1)) ** 2).sum()",
        "a.std() ** 2",
        "np.hypot(a[0], a[1]) ** 2",
        "math.hypot(a[0], a[1]) ** 2",
        "math.dist((a[0], a[1], 0), (0, 0, 0)) ** 2",
    ],
)
def test_the_square_of_a_length_has_no_false_curvature_at_zero(expression):
    function = returning(expression, "a")
    assert np.isfinite(kb.grad(function)(np.zeros(2))).all() and np.isnan(kb.hessian(function)(np.zeros(2))).all()
    check_derivatives(function, np.array([0.3, 1.1]), second=True)


@pytest.mark.parametrize(
    ("expression", "at"),
    [
        ("np.polyval(np.polymul(a, np.ones(2)), 2.0)", [0, 1, 3]),
        ("np.polyval(np.polydiv(a, np.array([1.0, 0, 0]))[1], 2.0)", [1, 0, 3]),
        ("np.polynomial.Polynomial(a).trim()(2.0)", [1, 2, 0]),
        ("np.roots(a).real.max()", [1, -1, 0]),
        ("(np.polynomial.Polynomial(a) * np.polynomial.Polynomial([1.0, 1.0]))(2.0)", [1, 2, 0]),
    ],
)
def test_a_coefficient_that_is_dropped_has_no_false_slope(expression, at):
    function, at = returning(expression, "a"), np.array(at, float)
    slopes = kb.grad(function)(at)
    assert np.isnan(slopes[at == 0]).all() and np.isfinite(slopes[-1 if at[-1] else 0])
    check_derivatives(function, at + 0.01)


def test_a_result_that_only_running_shows_to_be_a_float():
    def least(a):
        best = None
        for v in a:
            best = v * v if best is None or v * v < best else best
        return best

    slopes = kb.grad(lambda p: p["w"] @ p["w"] * p["b"])({"w": X, "b": 2.0})
    assert (slopes["w"].tolist(), slopes["b"], kb.grad(least)(X).tolist()) == ([2, -6, 8], 6.5, [1, 0, 0])
    with pytest.raises(TypeError, match="one float"):
        kb.grad(least)(X[:0])


def test_a_zero_stays_zero_through_an_infinite_slope():
    x = np.array([-1.0, 0.0, 4.0])
    assert kb.grad(lambda x: np.where(x > 0, np.sqrt(x) + np.log(x), 0.0).sum())(x).tolist() == [0, 0, 0.5]
    assert kb.jacobian(lambda x: np.sqrt(x[1:]))(x).tolist() == [[0, math.inf, 0], [0, 0, 0.25]]


def test_a_prange_has_the_derivative_of_its_loop():
    @kb.njit(parallel=True)
    def loss(w, x):
        total = 0.0
        for i in kb.prange(len(x)):
            total += math.sin(w[i % 3] * x[i])
        return total

    x = np.linspace(0, 1, 30_000)
    expected = (np.cos(X * x.reshape(-1, 3)) * x.reshape(-1, 3)).sum(axis=0)
    np.testing.assert_allclose(kb.grad(loss)(X, x), expected, rtol=1e-10)


def test_scipy_takes_the_value_and_gradient():
    def rosenbrock(v):
        return sum(100 * (v[i + 1] - v[i] ** 2) ** 2 + (1 - v[i]) ** 2 for i in range(len(v) - 1))

    np.testing.assert_allclose(kb.hessian(rosenbrock)(X), optimize.rosen_hess(X))
    np.testing.assert_allclose(optimize.minimize(kb.value_and_grad(rosenbrock), X, jac=True).x, 1, atol=1e-5)


def test_an_exception_of_the_function_is_raised_at_its_line():
    with pytest.raises(IndexError) as caught:
        kb.grad(lambda x: x[3])(X)
    assert "x[3]" in str(caught.traceback[-1].statement)


cube = kb.callback(lambda v: v**3, float)


@pytest.mark.parametrize(
    ("statements", "argument", "cause", "line"),
    [
        ("b = 2 * a ;; return cube(b)", 1.0, "calls Python", 3),
        ("b = [a] ;; c = cube(b[0]) ;; return a * c", 1.0, "calls Python", 3),
        ("return special.jv(a, 2.0)", 1.0, "no derivative", 2),
        ("return float(str(a))", 1.0, "no derivative", 2),
        ("return (np.array([a]).view(np.int64) + 1).view(np.float64)[0]", 1.0, "no derivative", 2),
        ("return np.frombuffer(a.tobytes()).sum()", X, "no derivative", 2),
        ("return np.frombuffer(a, np.uint8)[7] * a[0]", X, "no derivative", 2),
        ("return a * 0.5", 1, "holds int", 1),
        ("return a.sum() * 0.5", np.arange(3), "int64", 1),
        ("return a.real", 1j, "complex", 1),
        ("return a * 2", X, "one float", 1),
        ("return a, a", 1.0, "one float", 1),
        ("return a > 0", 1.0, "bool", 1),
    ],
)
def test_what_has_no_derivative_is_refused_at_its_line(statements, argument, cause, line):
    with pytest.raises(kb.CompileError, match=cause) as caught:
        kb.grad(doing(statements, "a", cube=cube, special=special))(argument)
    assert (caught.value.code, caught.value.line) == ("derivative", line) and caught.value.hint
    assert "<kernbox>" not in str(caught.value)


def test_a_callback_off_the_path_is_allowed():
    check_derivatives(lambda x: x * x if cube(x) > 0 else x, 1.5)
    check_derivatives(lambda x: x * cube(2.0), 1.5)
    assert kb.grad(lambda x: x * cube(kb.stop_gradient(x)))(2.0) == 8


def test_misuse_names_the_cause():
    with pytest.raises(TypeError, match="needs a function"):
        kb.grad(3)
    with pytest.raises(TypeError, match="argnums"):
        kb.grad(scaled, "x")
    with pytest.raises(kb.CompileError, match="position 5"):
        kb.grad(scaled, 5)(1.0, 2.0)
    with pytest.raises(kb.CompileError, match="twice"):
        kb.grad(scaled, (0, 0))(1.0, 2.0)
    with pytest.raises(TypeError, match="tuple"):
        kb.jvp(np.sin, X, X)
    with pytest.raises(ValueError, match=r"shape \(3,\) has the shape \(2,\)"):
        kb.vjp(np.sin, (X,), X[:2])
    with pytest.raises(kb.CompileError, match="same form"):
        kb.jvp(np.sin, (X,), ((1.0, 2.0),))
