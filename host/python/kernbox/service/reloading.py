"""Reads the configuration again on SIGHUP."""

from __future__ import annotations

import asyncio
import logging
import signal
from collections.abc import Callable

from kernbox.service.config import Config, ConfigError
from kernbox.service.core import Service

log = logging.getLogger("kernbox.service")


class Reloader:
    """It takes over the signal as it is made, so that one which comes during the start is neither fatal nor lost.

    `read` gives the configuration as it now is, or raises `ConfigError`.
    """

    def __init__(self, read: Callable[[], Config]) -> None:
        self._read = read
        self._is_asked = False
        self._work: asyncio.Task[None] | None = None
        signal.signal(signal.SIGHUP, self._ask)

    def attend(self, service: Service) -> None:
        """Begins a reload if one has been asked for. One at a time, so that the newest file wins."""
        if self._is_asked and (self._work is None or self._work.done()):
            self._is_asked = False
            self._work = asyncio.create_task(self._reload(service))

    def _ask(self, number: int, frame: object) -> None:
        self._is_asked = True

    async def _reload(self, service: Service) -> None:
        try:
            await service.reconfigure(await asyncio.to_thread(self._read))
        except Exception as error:
            is_fault = not isinstance(error, ConfigError)
            log.error("cannot reload, so the old configuration stays: %s", error, exc_info=is_fault)
            service.metrics.reloads.labels("refused").inc()
        else:
            log.info("reloaded the configuration")
            service.metrics.reloads.labels("ok").inc()
