import numpy as np
import pytest

from support.service import Server, tenant_table

CONFIG = f"""
{tenant_table("alpha", timeout=60.0, compile_timeout=60.0)}
{tenant_table("beta", timeout=60.0, compile_timeout=60.0)}
{tenant_table("fuzzer", timeout=60.0, compile_timeout=60.0)}
{tenant_table("hasty", timeout=0.3, compile_timeout=60.0, memory="32MiB", output="1KiB")}
{tenant_table("small", timeout=600.0, max_request="64KiB", concurrency=1, queue=1)}

[datasets.prices]
path = "prices.npy"
tenants = ["alpha"]

[datasets.large]
path = "large.npy"
tenants = ["hasty"]
"""


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One service for the tests that leave it as they found it."""
    folder = tmp_path_factory.mktemp("service")
    np.save(folder / "prices.npy", np.arange(12.0).reshape(3, 4))
    large = np.lib.format.open_memmap(folder / "large.npy", "w+", np.float64, (1 << 27,))
    large[-1] = 5.0
    large.flush()
    with Server(folder, CONFIG) as running:
        yield running
