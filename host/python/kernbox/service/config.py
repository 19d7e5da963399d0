"""The service's configuration file."""

from __future__ import annotations

import codecs
import ipaddress
import os
import pwd
import re
import sys
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from kernbox._native import suggestion
from kernbox.protocol.tokens import digest
from kernbox.sandbox import MAX_MEMORY, Dataset
from kernbox.service import tables, units

FORMAT_VERSION = 1
ANONYMOUS = "anonymous"
HUB = "jupyterhub"

NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}")
RULE_FOR_NAMES = "a name has up to 64 ASCII letters, digits, `_`, `.` and `-`, and starts with neither of the last two"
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


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f'{name!r} is not an encoding, as "utf-8" and "cp1252" are') from None
    return codecs.lookup(name).name


def _measurable(size: int) -> int:
    if sys.platform != "linux":
        raise ValueError("only on Linux can the service measure its workers")
    return size


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


Size = Annotated[int, BeforeValidator(units.size)]
Seconds = Annotated[float, Field(gt=0, le=86_400), BeforeValidator(units.seconds)]
LongSeconds = Annotated[float, Field(gt=0, le=365 * 86_400), BeforeValidator(units.seconds)]
Space = Annotated[int, BeforeValidator(units.size_or_zero)]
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
    job_timeout: LongSeconds | None = None
    storage: Space = 1 << 30
    job_storage: Space = 1 << 30
    cpu_budget: LongSeconds | None = None

    def as_numbers(self) -> dict[str, Any]:
        """Without what a table has beside its limits."""
        own = self.model_dump(include=set(Limits.model_fields), exclude_none=True)
        return {"job_timeout": self.timeout} | own

    def for_jobs(self) -> Limits:
        return self.model_copy(update={"timeout": self.job_timeout or self.timeout})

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


class VisitorTable(Limits):
    """Strangers may share an address, so by default nothing is kept for one."""

    storage: Space = 0
    job_storage: Space = 0


class HubTable(Limits):
    token_cache_seconds: Annotated[float, Field(ge=0, le=86_400), BeforeValidator(units.seconds)] = 60.0
    groups: dict[str, Limits] = {}
    users: dict[str, Limits] = {}

    def limits_of(self, user: str | None, groups: Collection[str]) -> Limits:
        """For each key: the user's own, or else the largest that one of the user's groups has, or else this table's."""
        given: dict[str, Any] = {}
        for table in (self.groups[group] for group in groups if group in self.groups):
            given |= {key: max(value, given.get(key, 0)) for key, value in table.model_dump(exclude_unset=True).items()}
        if user is not None and user in self.users:
            given |= self.users[user].model_dump(exclude_unset=True)
        return self.model_copy(update=given)


class DatasetTable(_Table):
    path: str
    tenants: list[str]
    # A reply has a few hundred bytes beside its result.
    max_result: Annotated[Size, Field(ge=1024)] | None = None
    delimiter: Annotated[str, Field(pattern=r"^[\t -!#-~]$")] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    header_row: Annotated[int, Field(ge=1, le=1000)] | None = None
    date_format: str | None = None
    text_columns: list[str] = []

    @property
    def file(self) -> tables.File:
        options = self.delimiter, self.decimal, self.encoding, self.header_row, self.date_format
        return tables.File(self.path, *options, tuple(self.text_columns))


class ServiceTable(_Table):
    parallel_calls: Count = Field(default_factory=lambda: max(4, 2 * _cores()))
    parallel_jobs: Count = Field(default_factory=lambda: max(4, _cores()))
    memory: Annotated[Size, Field(ge=256 << 20), AfterValidator(_measurable)] | None = None
    store: Annotated[str, Field(min_length=1)] | None = None
    job_retention: LongSeconds = 7 * 86_400.0
    budget_period: LongSeconds = 3600.0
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
    anonymous: VisitorTable | None = None
    jupyterhub: HubTable | None = None

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        for table, names in (("tenants", self.tenants), ("datasets", self.datasets)):
            for name in names:
                if not NAME.fullmatch(name):
                    raise ValueError(f"{table}.{name!r}: {RULE_FOR_NAMES}")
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
    """Reads and checks a file, but not the contents of its tables. Paths come back absolute."""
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
            with tables.open_without_waiting(str(file)) as opened:
                if tables.format_of(opened, str(file)) == "npy":
                    Dataset(file)
        except OSError as error:
            raise ConfigError(f"{path}: datasets.{name}.path: cannot read {file}: {error.strerror}") from None
        except ValueError as error:
            raise ConfigError(f"{path}: datasets.{name}.path: {error}") from None
        datasets[name] = dataset.model_copy(update={"path": str(file)})
    store = config.service.store and str(path.absolute().parent / config.service.store)
    service = config.service.model_copy(update={"store": store})
    return config.model_copy(update={"datasets": datasets, "service": service})


def _read(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text; save it with that encoding") from None
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path} is not valid TOML: {error}{_hint_of_quotes(text, str(error))}") from None


def _hint_of_quotes(text: str, problem: str) -> str:
    """People write `timeout = 5m`, and TOML's own message does not say what it lacks."""
    place = re.search(r"\(at line (\d+), column \d+\)$", problem)
    line = text.split("\n")[int(place[1]) - 1] if place else ""
    # Only a size or a time is repeated, since any other value may be a token.
    found = re.fullmatch(r"\s*(\w+)\s*=\s*((?:[\d.]{1,6} ?[A-Za-z]{1,7} ?){1,3}?)\s*(#.*)?", line)
    return f'; a size or a time needs quotes, as in {found[1]} = "{found[2].strip()}"' if found else ""


def _explain(problem: ErrorDetails) -> str:
    place = problem["loc"]
    match problem["type"]:
        case "extra_forbidden":
            cause = f"is not a known key; {suggestion(str(place[-1]), _keys_of(place[:-1]))}"
        case "missing":
            cause = "is missing"
        case "model_type" | "dict_type":
            cause = "must be a table"
        case _:
            cause = problem["msg"].removeprefix("Value error, ").replace("Input should", "must")
    return f"{'.'.join(map(str, place))}: {cause}" if place else cause


def _keys_of(place: tuple[int | str, ...], table: type[_Table] = Config) -> list[str]:
    if not place:
        return list(table.model_fields)
    declared = table.model_fields[str(place[0])].annotation
    inner = next(ty for ty in (*get_args(declared), declared) if isinstance(ty, type) and issubclass(ty, _Table))
    has_names = str in get_args(declared)
    return _keys_of(place[1 + has_names :], inner)
