"""Functions made from text, for tests that generate their kernels."""

import cmath
import itertools
import linecache
import math
import textwrap

import numpy as np

import kernbox as kb

_serial = itertools.count()


def define(text, name="kernel", **names):
    """Runs the text as a notebook runs a cell, with `np`, `math`, `cmath` and `kb` imported, and returns one name."""
    filename = f"<generated-{next(_serial)}>"
    linecache.cache[filename] = (len(text), None, text.splitlines(keepends=True), filename)
    namespace = {"__name__": "generated", "np": np, "math": math, "cmath": cmath, "kb": kb, **names}
    exec(compile(text, filename, "exec"), namespace)
    return namespace[name]


def returning(expression, parameters="a, b"):
    """A function that returns the expression."""
    return define(f"def kernel({parameters}):\n    return {expression}\n")


def doing(statements, parameters="a, b", **names):
    """A function of these statements. They may be indented as a whole, and ` ;; ` starts a new line."""
    body = textwrap.dedent(statements).strip("\n").replace(" ;; ", "\n")
    return define(f"def kernel({parameters}):\n{textwrap.indent(body, '    ')}\n", **names)
