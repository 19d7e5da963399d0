"""Asks JupyterHub whose a token is, and whether it may use this service."""

from __future__ import annotations

import os
import re
import time
from typing import Any, NamedTuple

from jupyterhub.services.auth import HubAuth  # type: ignore[import-untyped]
from tornado.web import HTTPError

from kernbox.service.config import ConfigError, digest
from kernbox.service.refusal import Refusal

_CACHED_TOKENS = 10_000
# Made-up tokens must not let a stranger flood the Hub through this service.
_MAX_QUESTIONS = 64
_TOKEN = re.compile(r"[!-~]{1,512}")


class HubUser(NamedTuple):
    name: str
    groups: tuple[str, ...]


class Hub:
    def __init__(self, cache_seconds: float) -> None:
        for variable in ("JUPYTERHUB_API_URL", "JUPYTERHUB_OAUTH_ACCESS_SCOPES"):
            if not os.environ.get(variable):
                raise ConfigError(f"jupyterhub: {variable} is not set; let the Hub start the service, or set it")
        self._auth: Any = HubAuth()
        self._cache_seconds = cache_seconds
        # HubAuth's own cache has no bound, and keeps the tokens themselves.
        self._answers: dict[str, tuple[float, dict[str, Any]]] = {}
        self._questions = 0

    async def user(self, token: str) -> HubUser | None:
        """None if the Hub does not know the token."""
        if not _TOKEN.fullmatch(token):
            return None
        key = digest(token)
        expiry, model = self._answers.get(key, (0.0, {}))
        if time.monotonic() >= expiry:
            self._answers.pop(key, None)
            if not (model := await self._ask(token)):
                return None
            self._answers[key] = time.monotonic() + self._cache_seconds, model
            if len(self._answers) > _CACHED_TOKENS:
                del self._answers[next(iter(self._answers))]
        if not self._auth.check_scopes(self._auth.access_scopes, model):
            scope = max(self._auth.access_scopes, key=len, default="access:services")
            raise Refusal(403, f"the token lacks the scope {scope}; the Hub's administrator can grant it")
        return HubUser(f"{model['kind']}:{model['name']}", tuple(f"group:{name}" for name in model.get("groups", ())))

    async def _ask(self, token: str) -> dict[str, Any]:
        if self._questions >= _MAX_QUESTIONS:
            raise Refusal(429, "too many tokens are waiting to be checked; try again shortly")
        self._questions += 1
        try:
            return await self._auth.user_for_token(token, use_cache=False, sync=False) or {}
        except (HTTPError, OSError, ValueError):
            raise Refusal(503, "the Hub did not answer, so the token could not be checked") from None
        finally:
            self._questions -= 1
