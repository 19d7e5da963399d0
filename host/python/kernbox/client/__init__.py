"""`kernbox.connect`: a service, used as a `Sandbox` is. It needs nothing beyond NumPy."""

from __future__ import annotations

import os
import sys
from typing import NamedTuple

from kernbox.client.cells import RemoteRunner
from kernbox.client.datasets import RemoteDataset
from kernbox.client.jobs import RemoteJob
from kernbox.client.kernels import RemoteKernel
from kernbox.client.remote import Remote, RemoteModule
from kernbox.client.transport import Transport
from kernbox.errors import ServiceError

__all__ = [
    "Remote",
    "RemoteDataset",
    "RemoteJob",
    "RemoteKernel",
    "RemoteModule",
    "RemoteRunner",
    "Setting",
    "connect",
    "setting_of_environment",
]


class Setting(NamedTuple):
    url: str
    token: str | None


def connect(url: str | None = None, token: str | None = None, *, wait: float = 600.0, retries: int = 2) -> Remote:
    """Connects to `kernbox serve`. Nothing is sent until the result is used.

    Without `url` the environment names the service: KERNBOX_URL with KERNBOX_TOKEN, or under JupyterHub
    KERNBOX_HUB_SERVICE_URL with the Hub's token. `wait` is the seconds to wait for an answer. A request that meets an
    overloaded or unreachable service is tried `retries` more times.
    """
    if sys.platform == "emscripten":
        raise ServiceError("Pyodide has no sockets, so it cannot reach a service; use `Sandbox`")
    if url is None:
        if (setting := setting_of_environment()) is None:
            raise ValueError("no service is configured: pass its URL, or set KERNBOX_URL and KERNBOX_TOKEN")
        url, token = setting.url, token or setting.token
    if not isinstance(url, str):
        raise TypeError(f"the service's URL must be a string, not {type(url).__name__}")
    if type(retries) is not int or retries < 0:
        raise ValueError(f"`retries` must be 0 or more, not {retries!r}")
    if type(wait) not in (int, float) or not 0 < wait <= 1e9:
        raise ValueError(f"`wait` must be a positive number of seconds, not {wait!r}")
    return Remote(Transport(url, token, wait, retries))


def setting_of_environment() -> Setting | None:
    """Each token goes only to the URL that is paired with it, since the Hub's token also opens the user's server."""
    for url, token in (("KERNBOX_URL", "KERNBOX_TOKEN"), ("KERNBOX_HUB_SERVICE_URL", "JUPYTERHUB_API_TOKEN")):
        if os.environ.get(url):
            return Setting(os.environ[url], os.environ.get(token) or None)
    return None
