"""Starts a service with a dataset, then plays a tenant who sends kernels to it."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import kernbox as kb

SOURCE = """
def worst_fall(prices):
    peak = worst = 0.0
    for price in prices:
        peak = max(peak, price)
        worst = max(worst, 1 - price / peak)
    return worst

def wait_for(prices, level):
    day = 0
    while prices[day] < level:
        day = (day + 1) % len(prices)
    return day
"""


def act_as_tenant(url):
    remote = kb.connect(url, token="example-token")
    module = remote.compile(SOURCE)
    prices = remote.dataset("prices")
    print(f"worst fall: {module.worst_fall(prices):.2%}")
    try:
        module.wait_for(prices, np.inf)
    except kb.TimeLimitExceeded as error:
        print(f"stopped: {error}")


with tempfile.TemporaryDirectory() as folder:
    config = shutil.copy(Path(__file__).with_name("service.toml"), folder)
    np.save(Path(folder, "prices.npy"), 100 * np.exp(np.random.default_rng(1).normal(0, 1e-4, 1_000_000).cumsum()))
    command = [sys.executable, "-m", "kernbox", "serve", "--config", config, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as service:
        try:
            act_as_tenant(service.stdout.readline().split()[-1])
        finally:
            service.terminate()
