"""A Hub on which users can run nothing but the sandbox. Add your own authenticator and spawner.

Each user gets JupyterLab on the folder `~/notebooks`, with the `kernbox` kernel alone, no terminals, and no way to
change Jupyter's settings. docs/notebooks.md says what that protects and what it does not.
"""

import sys
from pathlib import Path

c = get_config()  # noqa: F821

# The service, on which every cell runs.
load_subconfig("jupyterhub_config.py", path=str(Path(__file__).parent))  # noqa: F821

# With -P and -s, Python imports nothing from the current folder or the user's home.
c.Spawner.cmd = [sys.executable, "-P", "-s", "-m", "kernbox.notebook.server"]
c.Spawner.default_url = "/lab"
