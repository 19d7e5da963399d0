"""Cells that build on each other, in a sandbox or on a service.

A `Session` has all the state, as text and bytes: the `namespace` of definitions, and of variables in `bundles`. It
sends each of a cell's `statements` to a `Runner`, with the `context` that this one needs. The other side keeps nothing.
It reads the definitions again (`replay`), runs the statement as a kernel (`running`), and answers with what has
changed. So a statement takes effect whole or not at all, whatever becomes of the process that runs it.
"""

from kernbox.cells.context import Context, Defined, OnService
from kernbox.cells.namespace import Namespace, Variable
from kernbox.cells.replay import Replay
from kernbox.cells.running import Order, carry_out
from kernbox.cells.session import LocalRunner, Runner, Session, Shown
from kernbox.cells.statements import split

__all__ = [
    "Context",
    "Defined",
    "LocalRunner",
    "Namespace",
    "OnService",
    "Order",
    "Replay",
    "Runner",
    "Session",
    "Shown",
    "Variable",
    "carry_out",
    "split",
]
