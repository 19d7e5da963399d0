"""The `%%kernbox` cell magic, which `%load_ext kernbox` adds."""

from __future__ import annotations

import linecache
import sys
import warnings
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import no_var_expand

from kernbox import client
from kernbox._wording import readable
from kernbox.cells import Context, LocalRunner, Session
from kernbox.errors import CompileError, KernelWarning
from kernbox.notebook.display import of_result
from kernbox.sandbox import Sandbox


class _Cells:
    """Those that share a sandbox or a connection."""

    def __init__(self, place: Sandbox | client.Remote) -> None:
        self._is_local = isinstance(place, Sandbox)
        self.session = Session(LocalRunner(place) if isinstance(place, Sandbox) else client.RemoteRunner(place))
        # For each kernel that the notebook has been given: what its name was bound to, what it needs, and itself.
        self._given: dict[str, tuple[object, Context, object]] = {}

    def update(self, variables: dict[str, Any]) -> None:
        """A kernel is made again when anything that it uses has changed, unless Python has rebound its name."""
        namespace, kernels = self.session.namespace, self.session.kernels()
        for name in self._given.keys() - kernels:
            if variables.get(name) is self._given.pop(name)[2]:
                del variables[name]
        # In one module they can pass each other instances. On a service, each call carries all of its module.
        for names in [kernels] if self._is_local else [[name] for name in kernels]:
            context, module = namespace.context_for(names, with_sharers=False), None
            for name in names:
                binding, needed, kernel = self._given.get(name, (None, None, None))
                if binding != namespace.names[name] or (needed != context and variables.get(name) is kernel):
                    module = module or self.session.runner.compile(context)
                    variables[name] = module[name]
                    self._given[name] = namespace.names[name], context, module[name]


class CellMagic:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._default: tuple[client.Setting | None, Sandbox | client.Remote] | None = None
        self._cells: dict[Sandbox | client.Remote, _Cells] = {}
        self._typed_cell = ""
        self._filenames: dict[str, int] = {}

    def note_cell(self, info: Any) -> None:
        """IPython drops a cell's leading blank lines before a magic sees it, but the editor counts them."""
        self._typed_cell = info.raw_cell or ""

    @no_var_expand
    def kernbox(self, line: str, cell: str) -> None:
        """Runs the cell within limits, and gives the notebook its functions as kernels. Python never runs the cell.

        `%%kernbox` uses the service that the environment names, or else a `kernbox.Sandbox` in this process.
        `%%kernbox box` uses the `Sandbox` or the connection in the variable `box`.

        The cell sees what earlier `%%kernbox` cells have defined in the same place, and no variable of Python's.
        """
        place = self._place(line.partition("#")[0].strip())
        cells = self._cells[place] = self._cells.get(place) or _Cells(place)
        typed = self._typed_cell.splitlines()
        above = next((index for index, text in enumerate(typed) if text.strip()), 0)
        text = "\n" * above + f"# %%kernbox {line}".rstrip() + "\n" + cell
        filename = self._filename()
        linecache.cache[filename] = (len(text), None, text.splitlines(keepends=True), filename)
        running = cells.session.run(text, filename, sys.stdout.write)
        try:
            for shown in running:
                if shown.kind == "warning":
                    warnings.warn(readable(shown.text), KernelWarning, stacklevel=1)
                else:
                    self._shell.display_pub.publish(of_result(shown.text, shown.value))
        except CompileError as error:
            # The message shows the cell's line, and the frames above it would only be ours and IPython's.
            lines = f"CompileError: {error}".splitlines()
            vars(error)["_render_traceback_"] = lambda: lines
            raise
        finally:
            running.close()
            cells.update(self._shell.user_ns)

    def _place(self, variable: str) -> Sandbox | client.Remote:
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
