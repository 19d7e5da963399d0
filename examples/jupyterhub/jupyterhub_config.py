"""Runs kernbox as a JupyterHub service. Add these settings to your own, beside your authenticator and spawner.

Each user of the Hub becomes a tenant, and `%%kernbox` in their notebooks runs on the service.
"""

import os
import sys
from pathlib import Path

c = get_config()  # noqa: F821

# The Hub's public address, as the users' servers reach it.
HUB_URL = os.environ.get("HUB_URL", "http://127.0.0.1:8000")
SERVICE_URL = os.environ.get("KERNBOX_LISTEN_URL", "http://127.0.0.1:8765")
ACCESS = "access:services!service=kernbox"

c.JupyterHub.services = [
    {
        "name": "kernbox",
        "url": SERVICE_URL,
        "command": [
            sys.executable,
            "-m",
            "kernbox",
            "serve",
            "--config",
            str(Path(__file__).with_name("kernbox.toml")),
        ],
        # It has no page for the Services menu.
        "display": False,
    }
]

# A server's token holds a scope only if both its user and the `server` role have it.
c.JupyterHub.load_roles = [
    {"name": "user", "scopes": ["self", ACCESS]},
    {"name": "server", "scopes": ["users:activity!user", "access:servers!server", ACCESS]},
]

c.Spawner.environment = {"KERNBOX_HUB_SERVICE_URL": f"{HUB_URL}/services/kernbox"}
