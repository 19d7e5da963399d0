"""The configuration file: what it means, and that each mistake is reported with its key."""

import re
from pathlib import Path

import numpy as np
import pytest

from kernbox.service.config import ConfigError, DatasetTable, HubTable, Limits, ServiceTable, load
from support.service import digest_of, tenant_table

ROOT = Path(__file__).parents[2]
ALPHA = tenant_table("alpha")
TYPICAL = tenant_table("alpha", timeout=2, memory="256MiB", concurrency=2) + (
    '\n[datasets.prices]\npath = "prices.npy"  # relative to this file\ntenants = ["alpha"]\n'
)


@pytest.fixture
def loaded(tmp_path):
    np.save(tmp_path / "prices.npy", np.arange(4.0))
    np.save(tmp_path / "objects.npy", np.array([None]))
    (tmp_path / "short.npy").write_bytes((tmp_path / "prices.npy").read_bytes()[:-1])

    def loaded(text, encoding="utf-8"):
        (tmp_path / "service.toml").write_bytes(text.encode(encoding))
        return load(tmp_path / "service.toml")

    return loaded


def dataset(path="prices.npy", tenants='["alpha"]'):
    return f'{ALPHA}[datasets.prices]\npath = "{path}"\ntenants = {tenants}\n'


def test_a_file_without_a_version_is_version_1(loaded, tmp_path):
    config = loaded(TYPICAL)
    assert config == loaded(f"version = 1\n{TYPICAL}")
    assert (config.tenants["alpha"].timeout, config.tenants["alpha"].memory) == (2.0, 256 << 20)
    assert config.datasets["prices"].path == str(tmp_path / "prices.npy")


def test_sizes_and_times_may_be_written_as_people_write_them(loaded):
    limits = lambda **written: loaded(tenant_table("alpha", **written)).tenants["alpha"]
    sizes = {"1G": 1 << 30, "1.5g": 3 << 29, "512 Mi": 512 << 20, "64k": 65536, "1GB": 10**9, "4096": 4096, 1e6: 10**6}
    assert {text: limits(memory=text).memory for text in sizes} == sizes
    times = {
        "5m": 300,
        "90s": 90,
        "250ms": 0.25,
        "1h30m": 5400,
        "2 min 5 s": 125,
        "1.5 Hours": 5400,
        "1d": 86400,
        "7": 7,
    }
    assert {text: limits(timeout=text).timeout for text in times} == times
    assert loaded('[service]\njob_retention = "2 weeks"').service.job_retention == 14 * 86400
    config = loaded('[service]\nidle_seconds = "1h"\n[jupyterhub]\ntoken_cache_seconds = "0s"')
    assert (config.service.idle_seconds, config.jupyterhub.token_cache_seconds) == (3600, 0)


def test_a_file_saved_on_windows_means_the_same(loaded):
    windows = (
        TYPICAL.replace("\n", "\r\n").replace(" = ", "\t=\t").replace(digest_of("alpha"), digest_of("alpha").upper())
    )
    assert loaded(windows, "utf-8-sig") == loaded(TYPICAL)
    with pytest.raises(ConfigError, match="not UTF-8"):
        loaded(TYPICAL, "utf-16")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 2\n[later]", "version: this kernbox reads format 1, not 2"),
        ("version = true", "version: must be a valid integer"),
        ("[tenant.alpha]", "tenant: is not a known key; did you mean `tenants`?"),
        ("tenants = 3", "tenants: must be a table"),
        ("[tenants.alpha]", "tenants.alpha.token_sha256: is missing"),
        (ALPHA + "timout = 1", "tenants.alpha.timout: is not a known key; did you mean `timeout`?"),
        (ALPHA + "timeout = 0", "tenants.alpha.timeout: must be greater than 0"),
        (ALPHA + "timeout = nan", "tenants.alpha.timeout: must be"),
        (ALPHA + "timeout = true", "tenants.alpha.timeout: must be a valid number"),
        (ALPHA + 'timeout = "2 moons"', "tenants.alpha.timeout: must be a number of seconds or a time such as"),
        (ALPHA + 'timeout = "1m30"', "tenants.alpha.timeout: must be a number of seconds or a time such as"),
        (ALPHA + 'timeout = "25h"', "tenants.alpha.timeout: must be less than or equal to 86400"),
        (ALPHA + 'memory = "1,5G"', "tenants.alpha.memory: must be a size"),
        ('[service]\nworker_user = "no such user"', "service.worker_user: there is no user"),
        (ALPHA + 'memory = "lots"', "tenants.alpha.memory: must be a size"),
        (ALPHA + 'memory = "8GiB"', "tenants.alpha.memory: "),
        (ALPHA + "concurrency = 1.5", "tenants.alpha.concurrency: must be a valid integer"),
        (
            ALPHA + ALPHA.replace("tenants.alpha", "tenants.beta"),
            "tenants.beta.token_sha256: is the same as tenants.alpha",
        ),
        (ALPHA.replace("tenants.alpha", 'tenants."user:ada"'), "tenants.'user:ada': a name has"),
        (tenant_table("anonymous"), "tenants.anonymous: this name is reserved"),
        ("[service]\nqueu = 1", "service.queu: is not a known key; did you mean `queue`?"),
        ('[service]\ntrusted_proxies = ["everyone"]', "service.trusted_proxies.0: 'everyone'"),
        ("[anonymous]\nmemroy = 1", "anonymous.memroy: is not a known key; did you mean `memory`?"),
        (dataset(tenants='["beta"]'), "datasets.prices.tenants: 'beta' is not a tenant"),
        (dataset(tenants='["user:ada"]'), "datasets.prices.tenants: 'user:ada' needs a [jupyterhub] table"),
        (dataset(tenants='"alpha"'), "datasets.prices.tenants: must be a valid list"),
        (dataset("absent.npy"), "datasets.prices.path: cannot read"),
        (dataset("objects.npy"), "datasets.prices.path: "),
        (dataset("service.toml"), "not a .npy file"),
        (dataset() + 'encoding = "ansi?"', "datasets.prices.encoding: 'ansi?' is not an encoding"),
        (dataset() + 'max_result = "10"', "datasets.prices.max_result: must be greater than or equal to 1024"),
        ("[jupyterhub.groups.staff]\ntimout = 1", "groups.staff.timout: is not a known key; did you mean `timeout`?"),
        (dataset("short.npy"), "datasets.prices.path: "),
        ("[tenants\n", "is not valid TOML"),
        (ALPHA + "timeout = 1h 30m  # long\n", 'needs quotes, as in timeout = "1h 30m"'),
        (ALPHA + "memory=1.5GiB", 'needs quotes, as in memory = "1.5GiB"'),
        (ALPHA.replace("tenants.alpha", "tenants.-alpha"), "starts with neither"),
    ],
    ids=lambda text: text[-40:],
)
def test_a_mistake_is_named(loaded, text, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        loaded(text)


def test_a_hub_user_has_its_own_limits_then_the_largest_of_its_groups(loaded):
    hub = loaded("""
        [jupyterhub]
        timeout = 5
        cpu_budget = "10m"
        [jupyterhub.groups.guests]
        timeout = 1
        [jupyterhub.groups.staff]
        timeout = "1m"
        memory = "1G"
        [jupyterhub.users."ada@example.org"]
        memory = "64M"
    """).jupyterhub
    directory = lambda user, *groups: hub.limits_of(user, groups).model_dump(
        include={"timeout", "memory", "cpu_budget"}
    )
    assert directory("bob", "other") == {"timeout": 5, "memory": 256 << 20, "cpu_budget": 600}
    assert directory("bob", "guests") == {"timeout": 1, "memory": 256 << 20, "cpu_budget": 600}
    assert directory("ada@example.org", "staff", "guests") == {"timeout": 60, "memory": 64 << 20, "cpu_budget": 600}


def test_a_file_of_the_first_release_grants_no_more_time_and_keeps_nothing_for_visitors(loaded):
    config = loaded(f"version = 1\n{TYPICAL}[anonymous]\ntimeout = 1.0\n[service]\nparallel_calls = 3")
    assert config.tenants["alpha"].for_jobs().timeout == 2 and config.tenants["alpha"].cpu_budget is None
    assert (config.anonymous.storage, config.anonymous.job_storage, config.service.store) == (0, 0, None)


def test_a_token_written_in_place_of_its_digest_is_not_repeated(loaded):
    with pytest.raises(ConfigError, match="tenants.alpha.token_sha256: must be the SHA-256") as caught:
        loaded('[tenants.alpha]\ntoken_sha256 = "hunter2"')
    assert "hunter2" not in str(caught.value)


def test_the_manual_lists_every_key():
    manual = (ROOT / "docs/service.md").read_text()
    keys = [key for table in (Limits, HubTable, DatasetTable, ServiceTable) for key in table.model_fields]
    assert [key for key in keys if f"`{key}`" not in manual] == []
