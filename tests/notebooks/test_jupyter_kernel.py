"""The `kernbox` kernel as `kernbox notebook install` registers it, with a sandbox of its own."""

import base64
import struct
import zlib
from xml.etree import ElementTree

import jupyter_kernel_test
import numpy as np
import pytest

from kernbox import cli
from kernbox.notebook import display


@pytest.fixture(scope="module", autouse=True)
def installed(tmp_path_factory):
    home = tmp_path_factory.mktemp("jupyter")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("KERNBOX_URL", "KERNBOX_HUB_SERVICE_URL"):
            patch.delenv(name, raising=False)
        patch.setenv("JUPYTER_DATA_DIR", str(home))
        patch.setenv("IPYTHONDIR", str(home))
        patch.setattr(jupyter_kernel_test, "TIMEOUT", 120)
        (home / "profile_default").mkdir()
        (home / "profile_default/ipython_kernel_config.py").write_text("import os; os._exit(1)")
        assert cli.main(["notebook", "install", "--timeout", "600"]) == 0
        yield


class TestKernel(jupyter_kernel_test.KernelTests):
    kernel_name, language_name, file_extension = "kernbox", "python", ".py"
    code_hello_world = "print('hello, world')"
    code_stderr = "import warnings\nwarnings.warn('careful')"
    completion_samples = [{"text": "enum", "matches": {"enumerate"}}, {"text": "x = plo", "matches": {"plot"}}]
    complete_code_samples = ["1", "def f(x):\n    return x\n", "np.sum?"]
    incomplete_code_samples = ["print('''hello", "def f(x):\n    x * 2", "for x in y:", "f(1,"]
    invalid_code_samples = ["import = 7q"]
    code_page_something = "plot?"
    code_generate_error = "raise ValueError('no')"
    code_execute_result = [{"code": "1 + 2", "result": "3"}, {"code": "word = 'a'\nword * 2", "result": "'aa'"}]
    code_display_data = [
        {"code": "plot([1, 2], [3.0, 5.0], title='<up>')", "mime": "image/svg+xml"},
        {"code": "table([[1, 2]])", "mime": "text/html"},
    ]
    code_inspect_sample = "zip"

    def shown(self, code):
        reply, messages = self.execute_helper(code, timeout=120)
        return reply["content"].get("traceback") or messages[-1]["content"]["data"]["text/plain"]

    def test_output_is_live_and_an_interrupt_loses_no_variable(self):
        self.flush_channels()
        self.kc.execute("kept = [1]\nwhile kept:\n    kept.append(2)\n    print('looping')\n    while kept: pass")
        while (message := self.kc.get_iopub_msg(timeout=120))["msg_type"] != "stream":
            assert message["msg_type"] != "error"
        self.km.interrupt_kernel()
        assert self.get_non_kernel_info_reply(timeout=120)["content"]["ename"] == "KeyboardInterrupt"
        while self.kc.get_iopub_msg(timeout=120)["content"].get("execution_state") != "idle":
            pass
        assert self.shown("kept") == "[1]"

    def test_errors_show_only_the_cells_lines(self):
        self.flush_channels()
        lines = self.shown("def inverse(x):\n    return 1 / x\n\ninverse(0)")
        assert [line.partition(", ")[2] or line for line in lines[:4]] == [
            "line 4",
            "    inverse(0)",
            "line 2, in inverse",
            "    return 1 / x",
        ]
        assert "no magics and no shell" in self.shown("!ls")[-1]
        assert "whole statement" in self.shown("for i in range(2): plot([i])")[-1]
        assert "only a service has datasets" in self.shown("x = dataset('prices')")[-1]

    def test_a_question_may_have_comments(self):
        self.flush_channels()
        for code in ("# What is it?\nplot?", "help(plot)  # or image"):
            assert "Draws" in self.execute_helper(code, timeout=120)[0]["content"]["payload"][0]["data"]["text/plain"]

    def test_completion_and_help_know_the_notebooks_names(self):
        self.flush_channels()
        assert (
            self.shown("import numpy as np\ngrid = np.eye(2)\ndef area(r):\n    'Of a disc.'\narea")
            == "<function area>"
        )
        for code, wanted in [("np.linalg.eigv", "eigvals"), ("2 * grid.res", "reshape"), ("gr", "grid")]:
            assert wanted in self.kc.complete(code, reply=True, timeout=120)["content"]["matches"]
        assert self.kc.complete("np.savez", reply=True, timeout=120)["content"]["matches"] == []
        for code, wanted in [("area(1, ", "Of a disc."), ("grid", "(2, 2)"), ("np.sqrt", "square-root")]:
            assert wanted in self.kc.inspect(code, reply=True, timeout=120)["content"]["data"]["text/plain"]


@pytest.mark.parametrize(
    ("shape", "kind"),
    [
        ((3,), "text/html"),
        ((500, 3), "text/html"),
        ((21,), "image/svg+xml"),
        ((13, 40), "image/png"),
        ((8, 8, 3), "image/png"),
    ],
)
def test_an_arrays_shape_decides_how_it_is_shown(shape, kind):
    assert list(display.of_result("text", np.ones(shape))) in ([kind, "text/plain"], ["text/plain", kind])


def test_text_in_a_table_or_a_plot_stays_text():
    records = np.array([("<b>&", 1)], [("<i>", "U4"), ("n", "i1")])
    page = ElementTree.fromstring(f"<div>{display.table(records)['text/html']}</div>")
    assert [cell.text for cell in page.iter() if cell.tag in ("th", "td")] == [None, "<i>", "n", "0", "<b>&", "1"]
    plot = ElementTree.fromstring(display.plot([np.arange(3)], "</text>\0")["image/svg+xml"])
    assert "</text>" in [part.text for part in plot]


@pytest.mark.parametrize("values", [[np.nan, np.inf], [-1.7e308, 1.7e308], [1e-320, 2e-320], [5, 5], [1e16, 1e16 + 2]])
def test_any_numbers_can_be_drawn(values):
    assert "nan" not in display.plot([np.array(values)])["image/svg+xml"]
    assert display.image(np.array([values]))["image/png"]


def test_a_long_plot_keeps_its_spike_and_an_image_its_pixels():
    (line := np.zeros(1_000_001))[777_777] = 1
    svg = display.plot([line])["image/svg+xml"]
    assert " 28.0" in ElementTree.fromstring(svg)[-1].get("d") and len(svg) < 100_000
    png = base64.b64decode(display.image(np.full((200, 300, 3), [255, 0, 9], np.uint8))["image/png"])
    assert struct.unpack(">II", png[16:24]) == (300, 200)
    assert zlib.decompress(png[41:-16])[:9] == bytes([0, 255, 0, 9, 255, 255, 0, 9, 255])
