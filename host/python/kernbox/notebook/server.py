"""A user's JupyterLab under JupyterHub, in which only the sandbox runs code: `python -P -m kernbox.notebook.server`.

It answers only the requests that are listed here, whatever extensions are installed, and it knows one kernel.
"""

from __future__ import annotations

import os
import re
import sys
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpec, KernelSpecManager, NoSuchKernel
from jupyter_core import paths
from jupyterhub.singleuser.extension import JupyterHubSingleUser  # type: ignore[import-untyped]
from tornado import web

from kernbox.notebook import kernel_spec

_WRITABLE = r"(api/(contents|kernels|sessions)|lab/api/workspaces)(/.*)?"
_READABLE = [
    r"|login|logout|oauth_callback|favicon\.ico|lab|api|api/(me|status|events/subscribe)",
    r"(static|files|doc|api/kernelspecs|lab/(tree|workspaces|extensions)|lab/api/(settings|themes|translations))(/.*)?",
]
_ALLOWED = {"GET": re.compile("|".join([*_READABLE, _WRITABLE])), "": re.compile(_WRITABLE)}
_SETTINGS = [
    f"--ServerApp.kernel_spec_manager_class={__package__}.server.OnlyKernel",
    f"--MappingKernelManager.default_kernel_name={kernel_spec.NAME}",
    "--ServerApp.terminals_enabled=False",
    # The rest keep JupyterLab from offering what would be refused.
    "--LabApp.extension_manager=readonly",
    "--LabApp.lock_all_plugins=True",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
]


class OnlyKernel(KernelSpecManager):
    """Jupyter's own `allowed_kernelspecs` hides the other kernels, and still starts one that is asked for by name."""

    def find_kernel_specs(self) -> dict[str, str]:
        return {kernel_spec.NAME: str(Path(__file__).parent)}

    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        if kernel_name != kernel_spec.NAME:
            raise NoSuchKernel(kernel_name)
        return KernelSpec(
            name=kernel_name, resource_dir=self.find_kernel_specs()[kernel_name], **kernel_spec.description()
        )


def _restrict(application: web.Application, base_url: str) -> None:
    find_handler = application.find_handler

    def find_allowed(request: Any, **options: Any) -> Any:
        allowed = _ALLOWED["GET" if request.method in ("GET", "HEAD") else ""]
        path = f"{request.path}/" if f"{request.path}/" == base_url else request.path
        if path.startswith(base_url) and allowed.fullmatch(path.removeprefix(base_url).rstrip("/")):
            return find_handler(request, **options)
        return application.get_handler_delegate(request, web.ErrorHandler, {"status_code": 403})

    application.find_handler = find_allowed  # type: ignore[method-assign]


def _require_apart(root: Path) -> None:
    """The user can write any file in `root`, so nothing that Python or Jupyter reads may be there."""
    folders = [*sys.path, sys.prefix, os.path.expanduser("~"), os.getcwd(), paths.jupyter_runtime_dir()]
    for folder in map(Path, [*folders, *paths.jupyter_path(), *paths.jupyter_config_path()]):
        if folder.resolve().is_relative_to(root):
            sys.exit(f"kernbox: the folder of notebooks, {root}, must not hold {folder}; set Spawner.notebook_dir")


def main() -> None:
    root = Path(os.environ.get("JUPYTERHUB_ROOT_DIR") or "~/notebooks").expanduser().resolve()
    _require_apart(root)
    root.mkdir(parents=True, exist_ok=True)
    os.environ.update(JUPYTERHUB_ROOT_DIR=str(root), JUPYTERHUB_DISABLE_USER_CONFIG="1")
    server = JupyterHubSingleUser.initialize_server(argv=[*sys.argv[1:], *_SETTINGS])
    _require_apart(Path(server.root_dir).resolve())
    _restrict(server.web_app, server.base_url)
    server.start()


if __name__ == "__main__":
    main()
