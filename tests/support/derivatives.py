"""Checks a kernel's derivatives against differences of the plain function, and the two modes against each other."""

import copy
import dataclasses

import numpy as np

import kernbox as kb
from support.source import define


def mapped(change, tree):
    """The tree with each float or array of floats changed."""
    if isinstance(tree, dict):
        return {key: mapped(change, part) for key, part in tree.items()}
    if dataclasses.is_dataclass(tree):
        return type(tree)(**mapped(change, vars(tree)))
    if isinstance(tree, tuple | list):
        parts = [mapped(change, part) for part in tree]
        return type(tree)(*parts) if hasattr(tree, "_fields") else type(tree)(parts)
    return change(tree) if np.asarray(tree).dtype.kind == "f" else tree


def flat(tree):
    leaves = [np.zeros(0)]
    mapped(lambda leaf: leaves.append(np.ravel(leaf)), tree)
    return np.concatenate(leaves)


def shaped(tree, numbers):
    """A tree of the same form and types, with these elements."""
    rest = iter(numbers)

    def filled(leaf):
        values = np.fromiter(rest, float, np.size(leaf)).reshape(np.shape(leaf))
        if not isinstance(leaf, np.ndarray):
            return type(leaf)(values)
        result = np.empty_like(leaf)
        result[...] = values
        return result

    return mapped(filled, tree)


def difference(function, arguments, direction, step=1e-4):
    """The derivative of the plain function along a flat direction, with an error of the order of `step ** 4`."""
    start = flat(arguments)
    values = {k: flat(function(*shaped(arguments, start + k * step * direction))) for k in (-2, -1, 1, 2)}
    return (8 * (values[1] - values[-1]) - (values[2] - values[-2])) / (12 * step)


def check_derivatives(function, *arguments, tolerance=1e-6, seed=0, second=False):
    """Differentiates by all the arguments that hold floats, along one random direction for each mode."""
    random = np.random.default_rng(seed)
    chosen = [place for place, argument in enumerate(arguments) if flat(argument).size]
    primals = tuple(arguments[place] for place in chosen)
    bound = with_constants(function, arguments, chosen)
    changed = copy.deepcopy(primals)
    expected = bound(*changed)
    direction, weights = random.normal(size=flat(primals).size), random.normal(size=flat(expected).size)
    tangents, cotangent = shaped(primals, direction), shaped(expected, weights)
    slopes = difference(bound, primals, direction)
    scale = tolerance * (1 + np.abs(slopes).max(initial=0))
    outcomes = []
    for product, vector in (kb.jvp, tangents), (kb.vjp, cotangent):
        given = copy.deepcopy(primals)
        value, derivative = product(bound, given, vector)
        np.testing.assert_allclose(flat(value), flat(expected), rtol=1e-9, atol=1e-11)
        np.testing.assert_allclose(flat(given), flat(changed), rtol=1e-9, atol=1e-11)
        outcomes.append(flat(derivative))
    np.testing.assert_allclose(outcomes[0], slopes, rtol=0, atol=scale)
    np.testing.assert_allclose(outcomes[1] @ direction, outcomes[0] @ weights, rtol=1e-9, atol=1e-3 * scale)
    if second:
        for product, vector in (kb.jvp, tangents), (kb.vjp, cotangent):
            check_derivatives(product_of(product, bound, vector), primals, tolerance=10 * tolerance, seed=seed + 1)


def product_of(product, function, vector):
    return lambda primals: product(function, primals, vector)[1]


def with_constants(function, arguments, chosen):
    """The function of only the chosen arguments."""
    if len(chosen) == len(arguments):
        return function
    names = [f"a{place}" for place in range(len(arguments))]
    text = f"def kernel({', '.join(names[place] for place in chosen)}):\n    return function({', '.join(names)})"
    return define(text, function=function, **dict(zip(names, arguments)))
