"""Decides whose call runs next. It knows nothing of HTTP or processes.

A request first takes one of its tenant's `concurrency` places, or waits for one in the tenant's bounded queue. Only
then is its body read, and it keeps the place until its reply is sent, which bounds the memory that a tenant can tie up
in the server. To run, it also needs one of the service's slots.
"""

from __future__ import annotations

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from kernbox.service.refusal import Refusal
from kernbox.service.tenants import Tenant

_HALF_LIFE_SECONDS = 30.0
# While lighter users fill every slot, a heavy one would otherwise wait without end.
_OVERDUE_SECONDS = 5.0
_REMEMBERED_TENANTS = 10_000


class _Places:
    """A semaphore whose count a reload can change."""

    def __init__(self) -> None:
        self._count = self._taken = 0
        self._waiting: deque[asyncio.Future[None]] = deque()

    @asynccontextmanager
    async def one_of(self, count: int) -> AsyncIterator[None]:
        self._count, turn = count, asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        self._give_out()
        try:
            if not turn.done():
                await asyncio.shield(turn)
            yield
        finally:
            if turn.done():
                self._taken -= 1
            else:
                self._waiting.remove(turn)
            self._give_out()

    def _give_out(self) -> None:
        while self._waiting and self._taken < self._count:
            self._taken += 1
            self._waiting.popleft().set_result(None)


@dataclass
class _Account:
    is_anonymous: bool
    places: _Places = field(default_factory=_Places)
    admitted: int = 0
    running: int = 0
    waiting_since: float = 0.0
    waiting: deque[asyncio.Future[None]] = field(default_factory=deque)


class Scheduler:
    def __init__(self, slots: int, queue: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._slots, self._queue, self._clock = slots, queue, clock
        self._accounts: dict[str, _Account] = {}
        self._ready: dict[str, _Account] = {}
        # Seconds spent in slots, and when that was so. It outlives the account, or a pause would wipe it.
        self._usage: dict[str, tuple[float, float]] = {}
        self.admitted = 0
        self.running = 0

    def resize(self, slots: int, queue: int) -> None:
        """The calls that are under way stay, even if there is now no room for them."""
        self._slots, self._queue = slots, queue
        self._dispatch()

    @asynccontextmanager
    async def place(self, tenant: Tenant) -> AsyncIterator[None]:
        limits = tenant.limits
        account = self._accounts.get(tenant.name) or _Account(tenant.is_anonymous)
        if account.admitted >= limits.concurrency + limits.queue:
            allowance = f"{limits.concurrency} at once and {limits.queue} waiting"
            raise Refusal(429, f"this tenant has too many calls under way; its limit is {allowance}")
        # However full the queue, a known tenant gets one call in. Visitors can be any number, so they get half of it.
        if self.admitted >= self._queue // (2 if tenant.is_anonymous else 1):
            if account.admitted or (tenant.is_anonymous and self.admitted):
                raise Refusal(429, "the service's queue is full; try again shortly")
        self._accounts[tenant.name] = account
        account.admitted += 1
        self.admitted += 1
        try:
            async with account.places.one_of(limits.concurrency):
                yield
        finally:
            self.admitted -= 1
            account.admitted -= 1
            if not account.admitted:
                del self._accounts[tenant.name]

    @asynccontextmanager
    async def slot(self, tenant: Tenant) -> AsyncIterator[None]:
        """For a request that holds a `place`."""
        account = self._accounts[tenant.name]
        turn = asyncio.get_running_loop().create_future()
        if not account.waiting:
            account.waiting_since = self._clock()
        account.waiting.append(turn)
        self._ready[tenant.name] = account
        self._dispatch()
        start = None
        try:
            # Shielded, `turn` is done exactly when a slot was given, even if this task is cancelled at that moment.
            await asyncio.shield(turn)
            start = self._clock()
            yield
        finally:
            if turn.done():
                account.running -= 1
                self.running -= 1
            else:
                self._withdraw(tenant.name, turn)
            if start is not None:
                self._charge(tenant.name, self._clock() - start)
            self._dispatch()

    def _dispatch(self) -> None:
        while self._ready and self.running < self._slots:
            name = min(self._ready, key=self._rank)
            account = self._ready[name]
            # A running call cannot be paused, so the last slot is kept for a known tenant that has none.
            if (account.running or account.is_anonymous) and 0 < self.running == self._slots - 1:
                return
            turn = account.waiting[0]
            self._withdraw(name, turn)
            account.waiting_since = self._clock()
            account.running += 1
            self.running += 1
            turn.set_result(None)

    def _rank(self, name: str) -> tuple[int, bool, float]:
        """Lowest goes first. A visitor can shed its usage with its address, so visitors come after known tenants."""
        account = self._ready[name]
        waited = self._clock() - account.waiting_since
        return account.running, account.is_anonymous, -waited if waited > _OVERDUE_SECONDS else self._recent_usage(name)

    def _withdraw(self, name: str, turn: asyncio.Future[None]) -> None:
        waiting = self._ready[name].waiting
        waiting.remove(turn)
        if not waiting:
            del self._ready[name]

    def _recent_usage(self, name: str) -> float:
        if name not in self._usage:
            return 0.0
        seconds, when = self._usage[name]
        return seconds * float(0.5 ** ((self._clock() - when) / _HALF_LIFE_SECONDS))

    def _charge(self, name: str, seconds: float) -> None:
        total = self._recent_usage(name) + seconds
        self._usage.pop(name, None)
        self._usage[name] = total, self._clock()
        if len(self._usage) > _REMEMBERED_TENANTS:
            del self._usage[next(iter(self._usage))]
