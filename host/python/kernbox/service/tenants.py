"""Who is calling: a tenant with a token, a JupyterHub user or an anonymous visitor."""

from __future__ import annotations

import ipaddress
from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kernbox.protocol.tokens import digest
from kernbox.service.config import ANONYMOUS, HUB, Config, Limits
from kernbox.service.refusal import Refusal

if TYPE_CHECKING:
    from kernbox.service.hub import Hub


@dataclass(frozen=True)
class Tenant:
    name: str
    """Only the names of Hub users and visitors have a colon, so no two kinds of tenant can share one."""
    label: str
    """What metrics call it. Hub users share one label, as do visitors, so that the series stay few."""
    limits: Limits
    datasets: tuple[tuple[str, str], ...] = ()
    """The name and path of each dataset that it may read."""

    @property
    def is_anonymous(self) -> bool:
        return self.label == ANONYMOUS


class Directory:
    """Finds the tenant of a request. It takes over what the Hub has told an `earlier` one."""

    def __init__(self, config: Config, earlier: Directory | None = None) -> None:
        self._config = config
        # Looking up a digest takes a time that says nothing useful about any token.
        self._by_digest = {
            table.token_sha256: self._tenant(name, name, table) for name, table in config.tenants.items()
        }
        self._hub: Hub | None = earlier._hub if earlier else None
        if config.jupyterhub and not self._hub:
            from kernbox.service import hub

            self._hub = hub.Hub()

    async def identify(self, token: str | None, address: str) -> Tenant:
        if token is None:
            if not self._config.anonymous:
                raise Refusal(401, "a token is needed, in the header `Authorization: Bearer <token>`")
            return self._tenant(f"{ANONYMOUS}:{_visitor(address)}", ANONYMOUS, self._config.anonymous)
        if tenant := self._by_digest.get(digest(token)):
            return tenant
        table = self._config.jupyterhub
        if self._hub and table and (user := await self._hub.user(token, table.token_cache_seconds)):
            return self._tenant(user.name, HUB, table, user.groups)
        raise Refusal(401, "the token is not valid")

    def _tenant(self, name: str, label: str, limits: Limits, groups: Collection[str] = ()) -> Tenant:
        known_as = {name, label, *groups}
        tables = self._config.datasets.items()
        granted = tuple((key, table.path) for key, table in tables if not known_as.isdisjoint(table.tenants))
        return Tenant(name, label, limits, granted)


def _visitor(address: str) -> str:
    """One subscriber commonly has a whole /64 of IPv6 addresses."""
    try:
        parsed = ipaddress.ip_address(address)
    except ValueError:
        return "unknown"
    if isinstance(parsed, ipaddress.IPv6Address):
        return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))
    return str(parsed)
