"""An iterator that is kept goes on where it stopped, wherever it is kept."""

from typing import NamedTuple

import numpy as np
import pytest

from support.compare import check_kernel
from support.source import doing


class Holder(NamedTuple):
    items: object


def twice(*iterators):
    return list(iterators[0]), list(iterators[0])


@pytest.mark.parametrize("made", ["a.T.flat", "np.broadcast(a, a[0])", "reversed(b)"])
@pytest.mark.parametrize(
    "statements",
    [
        "it = {0} ;; return next(it), list(zip(b, it)), list(it), list(it), next(it, None)",
        "both = ({0}, 1) ;; held = Holder({0}) ;; return twice(both[0]), twice(held.items), twice({0})",
        "many = [{0} for _ in b] ;; return list(many[1]), list(many[1]), list(many[0]), list(zip(*({0},) * 2))",
        "it = {0} if len(b) else None ;; return list(it), list(it), list(zip({0}, b)), next(iter({0}))",
    ],
)
def test_going_on(statements, made):
    check_kernel(doing(statements.format(made), Holder=Holder, twice=twice), np.arange(6).reshape(2, 3), [4, 5, 6])


def test_starting_again():
    statements = """
        flat, pairs = a.flat, np.broadcast(a, b)
        seen = next(flat), next(flat), flat[4], next(flat), len(flat), next(pairs), pairs.ndim
        flat[0] = 9
        pairs.reset()
        return seen, next(flat), np.array(flat), next(flat), next(pairs)
    """
    check_kernel(doing(statements), np.arange(6).reshape(2, 3), 2)
