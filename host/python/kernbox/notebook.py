"""The `%%kernbox` cell magic, which `%load_ext kernbox` adds."""

from __future__ import annotations

import linecache
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import no_var_expand

from kernbox import client
from kernbox.errors import CompileError
from kernbox.sandbox import Sandbox


class CellMagic:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._default: tuple[client.Setting | None, Sandbox | client.Remote] | None = None
        self._typed_cell = ""
        self._filenames: dict[str, int] = {}

    def note_cell(self, info: Any) -> None:
        """IPython drops a cell's leading blank lines before a magic sees it, but the editor counts them."""
        self._typed_cell = info.raw_cell or ""

    @no_var_expand
    def kernbox(self, line: str, cell: str) -> None:
        """Defines the cell's functions as kernels that run within limits. Python never runs the cell.

        `%%kernbox` uses the service that the environment names, or else a `kernbox.Sandbox` in this process.
        `%%kernbox box` uses the `Sandbox` or the connection in the variable `box`.

        The cell is a module of its own: it has its own imports and constants, and sees no variable of the notebook.
        """
        runner = self._runner(line.partition("#")[0].strip())
        typed = self._typed_cell.splitlines()
        above = next((index for index, text in enumerate(typed) if text.strip()), 0)
        text = "\n" * above + f"# %%kernbox {line}".rstrip() + "\n" + cell
        filename = self._filename()
        linecache.cache[filename] = (len(text), None, text.splitlines(keepends=True), filename)
        try:
            module = runner.compile(text, filename=filename)
        except CompileError as error:
            # The message shows the cell's line, and the frames above it would only be ours and IPython's.
            lines = f"CompileError: {error}".splitlines()
            vars(error)["_render_traceback_"] = lambda: lines
            raise
        self._shell.push({name: module[name] for name in module})

    def _runner(self, variable: str) -> Sandbox | client.Remote:
        if variable:
            chosen = self._shell.user_ns.get(variable)
            if not isinstance(chosen, Sandbox | client.Remote):
                raise UsageError(
                    f"{variable!r} is not a variable that holds a `kb.Sandbox(...)` or a `kb.connect(...)`"
                )
            return chosen
        setting = client.setting_of_environment()
        if self._default is None or self._default[0] != setting:
            self._default = setting, client.connect(*setting) if setting else Sandbox()
        return self._default[1]

    def _filename(self) -> str:
        """Named as the prompt is. Cells that run outside the history share a number."""
        name = f"In[{len(self._shell.history_manager.input_hist_raw) - 1}]"
        uses = self._filenames[name] = self._filenames.get(name, 0) + 1
        return name if uses == 1 else f"{name}.{uses}"


def register(shell: Any) -> None:
    magic = CellMagic(shell)
    shell.register_magic_function(magic.kernbox, "cell", "kernbox")
    shell.events.register("pre_run_cell", magic.note_cell)
