"""The Jupyter kernel `kernbox`. ipykernel speaks the protocol for it, but it has no IPython shell, and no `exec`."""

from __future__ import annotations

import contextlib
import itertools
import sys
from typing import Any

from ipykernel.kernelapp import IPKernelApp
from ipykernel.kernelbase import Kernel
from traitlets import Float, Unicode

from kernbox import client
from kernbox._native import __version__
from kernbox._running.tracebacks import locations_of
from kernbox._wording import readable
from kernbox.cells import LocalRunner, Session, Shown
from kernbox.errors import CompileError
from kernbox.notebook import assistance, display
from kernbox.notebook.actions import PRELUDE, actions_for
from kernbox.sandbox import Sandbox

_FRAMES_SHOWN = 20


class SandboxedKernel(Kernel):
    implementation, implementation_version = "kernbox", __version__
    banner = f"kernbox {__version__}: numeric Python, in a sandbox"
    language_info = {
        "name": "python",
        "version": "3.11",
        "mimetype": "text/x-python",
        "file_extension": ".py",
        "pygments_lexer": "python3",
        "codemirror_mode": {"name": "python", "version": "3"},
    }
    help_links = []

    timeout = Float(60.0, help="The seconds for each statement, without a service.").tag(config=True)
    memory = Unicode("1GiB", help="The memory for each statement, without a service.").tag(config=True)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        remote = client.connect(*setting) if (setting := client.setting_of_environment()) else None
        runner = client.RemoteRunner(remote) if remote else LocalRunner(Sandbox(self.timeout, self.memory))
        self._cells = Session(runner, PRELUDE, actions_for(remote))
        self._unnumbered = itertools.count(1)

    @property
    def kernel_info(self) -> dict[str, Any]:
        """It has neither a debugger nor subshells."""
        return {**super().kernel_info, "supported_features": []}

    async def do_execute(
        self, code: str, silent: bool, store_history: bool = True, *arguments: Any, **options: Any
    ) -> dict[str, Any]:
        reply: dict[str, Any] = {"status": "ok", "payload": [], "user_expressions": {}}
        filename = f"In[{self.execution_count}]"
        filename += "" if store_history and not silent else f".{next(self._unnumbered)}"
        sys.stdout.set_parent(self.get_parent())  # type: ignore[union-attr]
        try:
            if question := assistance.QUESTION.fullmatch(code):
                name = "".join(question.groups(""))
                text = assistance.help_for(name, self._cells.namespace) or f"There is no help for `{name}`."
                reply["payload"].append({"source": "page", "data": {"text/plain": text}, "start": 0})
            else:
                self._run(code, filename, silent)
        except (Exception, KeyboardInterrupt) as error:
            reply = {"status": "error", **_described(error)}
            if not silent:
                self._publish("error", _described(error))
        sys.stdout.flush()
        return reply | {"execution_count": self.execution_count}

    def _run(self, code: str, filename: str, silent: bool) -> None:
        if code.lstrip().startswith(("%", "!")):
            raise CompileError("this kernel has no magics and no shell", "write statements, which run in the sandbox")
        listener = (lambda text: None) if silent else sys.stdout.write
        with contextlib.closing(self._cells.run(code, filename, listener)) as everything:
            for shown in everything:
                if not silent:
                    self._show(shown)

    def _show(self, shown: Shown) -> None:
        if shown.kind == "warning":
            self._publish("stream", {"name": "stderr", "text": f"KernelWarning: {readable(shown.text)}\n"})
        elif shown.kind == "result":
            data = display.of_result(shown.text, shown.value)
            self._publish("execute_result", {"data": data, "metadata": {}, "execution_count": self.execution_count})
        else:
            self._publish("display_data", {"data": shown.value, "metadata": {}})

    def _publish(self, kind: str, content: dict[str, Any]) -> None:
        sys.stdout.flush()
        self.send_response(self.iopub_socket, kind, content)

    async def do_complete(self, code: str, cursor_pos: int) -> dict[str, Any]:
        matches, start = assistance.completions(code, cursor_pos, self._cells.namespace)
        return {"status": "ok", "matches": matches, "cursor_start": start, "cursor_end": cursor_pos, "metadata": {}}

    async def do_inspect(self, code: str, cursor_pos: int, *arguments: Any, **options: Any) -> dict[str, Any]:
        text = (name := assistance.name_at(code, cursor_pos)) and assistance.help_for(name, self._cells.namespace)
        return {"status": "ok", "found": bool(text), "data": {"text/plain": text} if text else {}, "metadata": {}}

    async def do_is_complete(self, code: str) -> dict[str, str]:
        return assistance.completeness(code)


def _described(error: BaseException) -> dict[str, Any]:
    """With the frames of cells alone."""
    name, lines = type(error).__name__, list[str]()
    places = locations_of(error)[-_FRAMES_SHOWN:]
    if not isinstance(error, CompileError):
        for place in places:
            within = "" if place.function == "<module>" else f", in {place.function}"
            lines += f'File "{place.filename}", line {place.line}{within}', f"    {place.line_text.strip()}"
    message = readable(str(error))
    summary = f"\x1b[31m{name}\x1b[0m{': ' if message else ''}{message}"
    return {"ename": name, "evalue": message, "traceback": [*map(readable, lines), summary]}


class KernelApplication(IPKernelApp):
    """It does without all that would run a user's Python: IPython's configuration, and imports from the folder."""

    def load_config_file(self, *arguments: Any, **options: Any) -> None:
        pass

    def init_path(self) -> None:
        pass


if __name__ == "__main__":
    KernelApplication.launch_instance(kernel_class=SandboxedKernel)
