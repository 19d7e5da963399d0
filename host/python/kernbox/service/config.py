"""The service's configuration file."""

from __future__ import annotations

import ipaddress
import os
import pwd
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Self, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from kernbox._native import suggestion
from kernbox.protocol.tokens import digest
from kernbox.sandbox import MAX_MEMORY, Dataset
from kernbox.service import units

FORMAT_VERSION = 1
ANONYMOUS = "anonymous"
HUB = "jupyterhub"

_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}")
# The usual id of `nobody`, whom the image of a container may not list.
_NOBODY = 65534


class ConfigError(ValueError):
    """The configuration cannot be used. The message names the file and each key at fault."""


def ids_of(user: str) -> tuple[int, int]:
    """Those of the user and of its group."""
    try:
        entry = pwd.getpwnam(user)
    except KeyError:
        if user != "nobody":
            raise ValueError(f"there is no user {user!r} on this machine") from None
        return _NOBODY, _NOBODY
    return entry.pw_uid, entry.pw_gid


def _user(name: str) -> str:
    ids_of(name)
    return name


def _digest(text: str) -> str:
    # The message leaves the value out, since the likely mistake is to write the token itself.
    if not re.fullmatch(r"[0-9a-fA-F]{64}", text):
        raise ValueError("must be the SHA-256 digest of the token, as 64 hexadecimal digits")
    if text.lower() == digest(""):
        raise ValueError("is the digest of an empty token")
    return text.lower()


def _network(text: str) -> str:
    return str(ipaddress.ip_network(text))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


Size = Annotated[int, BeforeValidator(units.size)]
Seconds = Annotated[float, Field(gt=0, le=86_400), BeforeValidator(units.seconds)]
Count = Annotated[int, Field(ge=1, le=1_000_000)]
Digest = Annotated[str, AfterValidator(_digest)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class Limits(_Table):
    """What one tenant may use."""

    timeout: Seconds = 10.0
    compile_timeout: Seconds = 10.0
    memory: Annotated[Size, Field(le=MAX_MEMORY)] = 256 << 20
    concurrency: Count = 2
    queue: Annotated[int, Field(ge=0, le=1_000_000)] = 32
    max_request: Size = 64 << 20
    output: Size = 1 << 20
    cache: Size = 64 << 20

    @property
    def deadline(self) -> float:
        """The seconds after which a worker that has not replied is killed."""
        return self.timeout + self.compile_timeout

    @property
    def max_reply(self) -> int:
        """Room for a result, the arguments that were written to, escaped output, and errors and warnings."""
        return self.memory + self.max_request + 12 * self.output + (1 << 20)


class TenantTable(Limits):
    token_sha256: Digest


class HubTable(Limits):
    token_cache_seconds: Annotated[float, Field(ge=0, le=86_400), BeforeValidator(units.seconds)] = 60.0


class DatasetTable(_Table):
    path: str
    tenants: list[str]


class ServiceTable(_Table):
    parallel_calls: Count = Field(default_factory=lambda: max(4, 2 * _cores()))
    idle_workers: Annotated[int, Field(ge=0, le=1_000_000)] = 64
    idle_seconds: Seconds = 600.0
    queue: Count = 1024
    transfer_seconds: Seconds = 60.0
    shutdown_seconds: Seconds = 20.0
    confine_workers: bool = True
    worker_user: Annotated[str, AfterValidator(_user)] = "nobody"
    metrics_token_sha256: Digest | None = None
    trusted_proxies: list[Annotated[str, AfterValidator(_network)]] = []


class Config(_Table):
    version: int = FORMAT_VERSION
    service: ServiceTable = Field(default_factory=ServiceTable)
    tenants: dict[str, TenantTable] = {}
    datasets: dict[str, DatasetTable] = {}
    anonymous: Limits | None = None
    jupyterhub: HubTable | None = None

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        for table, names in (("tenants", self.tenants), ("datasets", self.datasets)):
            for name in names:
                if not _NAME.fullmatch(name):
                    raise ValueError(f"{table}.{name!r}: a name has up to 64 ASCII letters, digits, `_`, `.` and `-`")
        owners = {self.service.metrics_token_sha256: "service.metrics_token_sha256"}
        for name, tenant in self.tenants.items():
            if name in (ANONYMOUS, HUB):
                raise ValueError(f"tenants.{name}: this name is reserved for the [{name}] table")
            key = f"tenants.{name}.token_sha256"
            if (owner := owners.setdefault(tenant.token_sha256, key)) != key:
                raise ValueError(f"{key}: is the same as {owner}; each needs a token of its own")
        for name, dataset in self.datasets.items():
            for grantee in dataset.tenants:
                if problem := self._problem_with_grantee(grantee):
                    raise ValueError(f"datasets.{name}.tenants: {grantee!r} {problem}")
        return self

    def _problem_with_grantee(self, grantee: str) -> str | None:
        if grantee == HUB or grantee.startswith(("user:", "group:")):
            return None if self.jupyterhub else f"needs a [{HUB}] table"
        if grantee == ANONYMOUS:
            return None if self.anonymous else f"needs an [{ANONYMOUS}] table"
        return None if grantee in self.tenants else "is not a tenant"


def load(path: str | os.PathLike[str]) -> Config:
    """Reads and checks a file. The paths of datasets come back absolute."""
    path = Path(path)
    document = _read(path)
    version = document.get("version", 1)
    if version != FORMAT_VERSION:
        raise ConfigError(f"{path}: version: this kernbox reads format {FORMAT_VERSION}, not {version!r}")
    try:
        config = Config.model_validate(document)
    except ValidationError as error:
        raise ConfigError("\n".join(f"{path}: {_explain(problem)}" for problem in error.errors())) from None
    datasets = {}
    for name, dataset in config.datasets.items():
        file = path.absolute().parent / dataset.path
        try:
            Dataset(file)
        except OSError as error:
            raise ConfigError(f"{path}: datasets.{name}.path: cannot read {file}: {error.strerror}") from None
        except ValueError as error:
            raise ConfigError(f"{path}: datasets.{name}.path: {error}") from None
        datasets[name] = dataset.model_copy(update={"path": str(file)})
    return config.model_copy(update={"datasets": datasets})


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text; save it with that encoding") from None
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path} is not valid TOML: {error}") from None


def _explain(problem: ErrorDetails) -> str:
    place = problem["loc"]
    match problem["type"]:
        case "extra_forbidden":
            cause = f"is not a known key; {suggestion(str(place[-1]), _keys_of(str(place[0]) if place[1:] else None))}"
        case "missing":
            cause = "is missing"
        case "model_type" | "dict_type":
            cause = "must be a table"
        case _:
            cause = problem["msg"].removeprefix("Value error, ").replace("Input should", "must")
    return f"{'.'.join(map(str, place))}: {cause}" if place else cause


def _keys_of(section: str | None) -> list[str]:
    if section is None:
        return list(Config.model_fields)
    declared = Config.model_fields[section].annotation
    table = next(ty for ty in (*get_args(declared), declared) if isinstance(ty, type) and issubclass(ty, _Table))
    return list(table.model_fields)
