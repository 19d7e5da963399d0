"""A tenant's budget of processor time, and the bound on the whole service's memory."""

import pytest

import kernbox as kb
from kernbox.service.budgets import Budgets
from kernbox.service.config import Limits
from kernbox.service.tenants import Tenant
from support.service import ENDLESS, Server, eventually, tenant_table

GREEDY = """
import numpy as np
def hoard(count):
    held = [np.ones(1 << 21) for _ in range(count)]
    while held[0][0] and count > 1: pass
    return len(held)
"""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    config = tenant_table("poor", timeout="10m", cpu_budget="300ms") + tenant_table("rich", timeout="1m", memory="1G")
    with Server(tmp_path_factory.mktemp("budgets"), f'{config}[service]\nmemory = "400M"') as server:
        yield server


def test_time_is_forgiven_a_period_after_it_was_spent():
    now = 0.0
    budgets, (ada, bob) = Budgets(600, lambda: now), (Tenant(name, name, Limits(cpu_budget=10)) for name in "ab")
    budgets.charge(ada, 6)
    now = 200.0
    assert budgets.refusal(ada) is None
    budgets.charge(ada, 6)
    assert "it has more in 400 s" in budgets.refusal(ada).detail and budgets.refusal(bob) is None
    now = 600.0
    assert budgets.refusal(ada) is None


def test_a_budget_stops_the_call_that_exhausts_it_and_refuses_the_next(served):
    spin = served.connect("poor").compile(ENDLESS).spin
    for attempt in (lambda: spin(1), lambda: spin(0), lambda: spin.submit(0)):
        with pytest.raises(kb.ServiceError, match="429.*budget of 0.3 s"):
            attempt()
    assert served.connect("rich").compile(ENDLESS).spin(0) == 7


def test_the_largest_call_is_stopped_to_keep_the_service_within_its_memory(served):
    hoard = served.connect("rich").compile(GREEDY).hoard
    with pytest.raises(kb.ServiceError, match="503.*short of memory"):
        hoard(28)
    assert hoard(1) == 1
    eventually(lambda: "to keep within memory" in served.log)
