"""Runs the statements of a notebook on a service."""

from __future__ import annotations

from typing import Any

from kernbox._locks import lazy_attribute
from kernbox._running.output import Listener
from kernbox.cells import Context, Order
from kernbox.client.remote import Remote, RemoteModule
from kernbox.client.text import Text, checking_reply


class RemoteRunner:
    """A `kernbox.cells.Runner`."""

    def __init__(self, remote: Remote) -> None:
        self.remote = remote

    @lazy_attribute
    def memory(self) -> int:
        return int(self.remote.memory)

    def carry_out(self, order: Order, listener: Listener) -> dict[str, Any]:
        text = Text(self.remote._transport, order.text, order.filename, order.line).follow(order.context)
        reply = text.post("/v1/run", {"wants": order.wants}, listener=listener)
        with checking_reply():
            return {**reply, "error": text.error_of(reply)}

    def compile(self, context: Context) -> RemoteModule:
        text = Text(self.remote._transport, "", context.definitions[-1].filename, 1).follow(context)
        return RemoteModule(self.remote._kernels(text))  # type: ignore[arg-type]
