"""Counts each tenant's processor time over the latest `budget_period`."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable

from kernbox.service.refusal import Refusal
from kernbox.service.tenants import Tenant

# Time is counted in this many parts of the period, each of which is forgiven as a whole.
_PARTS = 60


class Budgets:
    def __init__(self, period: float, clock: Callable[[], float] = time.monotonic) -> None:
        self.period, self._clock = period, clock
        # When each part began, and its seconds. The tenant that was charged longest ago comes first.
        self._spent: dict[str, deque[tuple[float, float]]] = {}

    def charge(self, tenant: Tenant, seconds: float) -> None:
        if tenant.limits.cpu_budget is None:
            return
        now = self._clock()
        parts = self._spent[tenant.name] = self._spent.pop(tenant.name, deque())
        began, earlier = parts.pop() if parts and now - parts[-1][0] < self.period / _PARTS else (now, 0.0)
        parts.append((began, earlier + seconds))
        while not self._recent(oldest := next(iter(self._spent))):
            del self._spent[oldest]
            if not self._spent:
                break

    def refusal(self, tenant: Tenant) -> Refusal | None:
        """None while the tenant has time left."""
        if (budget := tenant.limits.cpu_budget) is None:
            return None
        parts = self._recent(tenant.name)
        if (excess := sum(seconds for _, seconds in parts) - budget) < 0:
            return None
        for began, seconds in parts:
            excess, free_at = excess - seconds, began + self.period
            if excess < 0:
                break
        used = f"this tenant has used its budget of {budget:g} s of processor time in {self.period:g} s"
        return Refusal(429, f"{used}; it has more in {free_at - self._clock():.0f} s")

    def _recent(self, name: str) -> deque[tuple[float, float]]:
        parts = self._spent.get(name, deque())
        while parts and parts[0][0] + self.period <= self._clock():
            parts.popleft()
        return parts
