"""Who is calling: a tenant with a token, a JupyterHub user or an anonymous visitor."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kernbox.protocol.tokens import digest
from kernbox.service.config import ANONYMOUS, HUB, Config, DatasetTable, HubTable, Limits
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
    datasets: tuple[tuple[str, DatasetTable], ...] = ()
    """Those that the operator lets it read, with their names."""
    groups: tuple[str, ...] = ()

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
            return self._hub_user(user.name, user.groups, table)
        raise Refusal(401, "the token is not valid")

    def find(self, name: str, groups: Iterable[str]) -> Tenant | None:
        """The owner of a job, who was identified earlier and perhaps by another replica."""
        config, (kind, colon, _) = self._config, name.partition(":")
        if not colon:
            return self._tenant(name, name, config.tenants[name]) if name in config.tenants else None
        if kind == ANONYMOUS:
            return self._tenant(name, ANONYMOUS, config.anonymous) if config.anonymous else None
        return self._hub_user(name, tuple(groups), config.jupyterhub) if config.jupyterhub else None

    def _hub_user(self, name: str, groups: tuple[str, ...], table: HubTable) -> Tenant:
        kind, _, user = name.partition(":")
        limits = table.limits_of(user if kind == "user" else None, [one.removeprefix("group:") for one in groups])
        return self._tenant(name, HUB, limits, groups)

    def _tenant(self, name: str, label: str, limits: Limits, groups: tuple[str, ...] = ()) -> Tenant:
        known_as = {name, label, *groups}
        tables = self._config.datasets.items()
        granted = tuple((key, table) for key, table in tables if not known_as.isdisjoint(table.tenants))
        return Tenant(name, label, limits, granted, groups)


def _visitor(address: str) -> str:
    """One subscriber commonly has a whole /64 of IPv6 addresses."""
    try:
        parsed = ipaddress.ip_address(address)
    except ValueError:
        return "unknown"
    if isinstance(parsed, ipaddress.IPv6Address):
        return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))
    return str(parsed)
