"""Asks JupyterHub whose a token is, and whether it may use this service."""

from __future__ import annotations

import asyncio
import logging
import os
import re
import time
from typing import Any, NamedTuple

from jupyterhub.services.auth import HubAuth  # type: ignore[import-untyped]

from kernbox.protocol.tokens import digest
from kernbox.service.config import ConfigError
from kernbox.service.refusal import Refusal

log = logging.getLogger("kernbox.service")

_ANSWER_SECONDS = 5.0
_CACHED_TOKENS = 10_000
_UNKNOWN_TOKEN_SECONDS = 5.0
# Made-up tokens must not let a stranger flood the Hub through this service.
_MAX_QUESTIONS = 64
_TOKEN = re.compile(r"[!-~]{1,512}")


class HubUser(NamedTuple):
    name: str
    groups: tuple[str, ...]
    has_access: bool


class Hub:
    def __init__(self) -> None:
        for variable in ("JUPYTERHUB_API_URL", "JUPYTERHUB_OAUTH_ACCESS_SCOPES"):
            if not os.environ.get(variable):
                raise ConfigError(f"jupyterhub: {variable} is not set; let the Hub start the service, or set it")
        self._auth: Any = HubAuth()
        # HubAuth's own cache has no bound, and keeps the tokens themselves. These hold digests, with the time of each
        # answer. They are apart so that made-up tokens cannot push out the users'.
        self._known: dict[str, tuple[float, HubUser | None]] = {}
        self._unknown: dict[str, tuple[float, HubUser | None]] = {}
        self._questions: dict[str, asyncio.Task[HubUser | None | Refusal]] = {}

    async def user(self, token: str, cache_seconds: float) -> HubUser | None:
        """None if the Hub does not know the token."""
        user = await self._answer(token, cache_seconds) if _TOKEN.fullmatch(token) else None
        if isinstance(user, Refusal):
            raise Refusal(user.status, user.detail)
        if user and not user.has_access:
            scope = max(self._auth.access_scopes, key=len, default="access:services")
            raise Refusal(403, f"the token lacks the scope {scope}; the Hub's administrator can grant it")
        return user

    async def _answer(self, token: str, cache_seconds: float) -> HubUser | None | Refusal:
        key = digest(token)
        if kept := self._known.get(key) or self._unknown.get(key):
            when, user = kept
            if time.monotonic() - when < (cache_seconds if user else min(cache_seconds, _UNKNOWN_TOKEN_SECONDS)):
                return user
            del (self._known if user else self._unknown)[key]
        if key not in self._questions:
            if len(self._questions) >= _MAX_QUESTIONS:
                return Refusal(429, "too many tokens are waiting to be checked; try again shortly")
            self._questions[key] = asyncio.create_task(self._ask(token, key))
        # All requests with this token wait for the one question, which none of them may cancel.
        return await asyncio.shield(self._questions[key])

    async def _ask(self, token: str, key: str) -> HubUser | None | Refusal:
        try:
            async with asyncio.timeout(_ANSWER_SECONDS):
                model = await self._auth.user_for_token(token, use_cache=False, sync=False)
            user = None if model is None else self._user_of(model)
        except Exception as error:
            # HubAuth lets out errors of any class for an answer that is cut short, is no user or has an odd status.
            log.error("the Hub gave no usable answer about a token: %s", type(error).__name__)
            return Refusal(503, "the Hub did not answer, so the token could not be checked")
        finally:
            del self._questions[key]
        answers = self._known if user else self._unknown
        answers[key] = time.monotonic(), user
        if len(answers) > _CACHED_TOKENS:
            del answers[next(iter(answers))]
        return user

    def _user_of(self, model: dict[str, Any]) -> HubUser:
        name, groups = f"{model['kind']}:{model['name']}", tuple(f"group:{one}" for one in model.get("groups", ()))
        return HubUser(name, groups, bool(self._auth.check_scopes(self._auth.access_scopes, model)))
