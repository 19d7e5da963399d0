"""Runs within Pyodide, as do the files beside it. Each of their functions named `check_...` is a case."""

import copy
import importlib
import json
import traceback
import unittest

import numpy as np

import kernbox as kb

raises = unittest.TestCase().assertRaisesRegex


def assert_same(actual, expected):
    assert type(actual) is type(expected), f"{actual!r} is not of the class of {expected!r}"
    if isinstance(expected, np.ndarray):
        np.testing.assert_array_equal(actual, expected, strict=True)
    elif isinstance(expected, dict):
        assert_same(list(actual.items()), list(expected.items()))
    elif isinstance(expected, tuple | list):
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair)
    else:
        assert repr(actual) == repr(expected), f"{actual!r} is not {expected!r}"


def agree(function, *arguments, **keywords):
    """The kernel returns what the function does, and leaves its arguments alike."""
    ours, theirs = copy.deepcopy(arguments), copy.deepcopy(arguments)
    assert_same(kb.njit(function)(*ours, **keywords), function(*theirs, **keywords))
    assert_same(ours, theirs)


def run(cases):
    outcomes = {}
    for case in cases:
        module, name = case.split(".")
        try:
            getattr(importlib.import_module(module), name)()
            outcomes[case] = None
        except Exception:
            outcomes[case] = traceback.format_exc()
    return json.dumps(outcomes)
