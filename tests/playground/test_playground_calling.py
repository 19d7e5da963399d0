"""Which function the page calls, and with what until it is told."""

import re

from playground_support import on_both_sites
from playwright.sync_api import expect

HEAD = "import numpy as np\nimport kernbox as kb\nfrom numpy.typing import NDArray\n"


@on_both_sites
def test_guesses_follow_annotations_signatures_and_use(visitor):
    visitor.show("Types")
    for heading, body, types in [
        (
            "def f(p: float, q: int, r: bool, s: 'str', t: complex, u: np.uint8, v: int | None)",
            "return p",
            "p: float, q: int, r: bool, s: str, t: complex, u: uint8, v: int",
        ),
        (
            "def f(p: NDArray[np.int32], q: np.ndarray, r: kb.float32[:, :], s: list[int], t: tuple[int, float])",
            "return q[0, 0]",
            "p: int32[::1], q: float64[:, ::1], r: float32[:, ::1], s: list[int], t: tuple[int, float]",
        ),
        ('@kb.njit("f8(f4[:, :], int64)")\ndef f(p, q)', "return 1.0", "p: float32[:, ::1], q: int64"),
        ("@kb.vectorize\ndef f(p: int, q: float)", "return p * q", "p: int64[::1], q: float"),
        ('@kb.guvectorize("(m,n),(n)->()")\ndef f(p, q, out)', "out[0] = 1.0", "p: float64[:, ::1], q: float64[::1]"),
        ("def f(größe, q)", "return größe[0, 1, 2] + q[min(1, 2)]", "größe: float64[:, :, ::1], q: float64[::1]"),
    ]:
        visitor.write(f"{HEAD}{heading}:\n    {body}\n")
        expect(visitor.card("Signature")).to_contain_text(f"f({types}")


@on_both_sites
def test_a_failure_names_the_guesses_that_may_have_caused_it(visitor):
    visitor.write("def f(x, at):\n    return x[at]\n", "failed")
    alert = visitor.source.get_by_role("alert")
    expect(alert).to_contain_text("guessed x and at")
    expect(visitor.status).to_have_text("Check the arguments")
    visitor.argument("at").fill("5000")
    expect(visitor.page.locator(".argument", has_text="guess").locator("label")).to_have_text(["x"])
    for button in visitor.run_buttons:
        visitor.run(button)
        expect(visitor.view.get_by_role("alert")).to_contain_text(re.compile("IndexError.*guessed x,"))

    for mistake, words in {"missing": "missing", "x +": "ends too soon"}.items():
        visitor.write(f"def f(x):\n    return {mistake}\n", "failed")
        expect(alert).to_contain_text(words)
        expect(alert).not_to_contain_text("guessed")
        expect(visitor.status).to_have_text("Does not compile")


def test_the_function_stays_when_a_helper_is_added_or_it_is_renamed(visitor):
    chosen, keyboard = visitor.page.get_by_label("Function"), visitor.page.keyboard
    visitor.editor.focus()
    keyboard.press("ControlOrMeta+End")
    keyboard.insert_text("\ndef helper(v):\n    return v\n")
    expect(chosen.locator("option")).to_have_count(2)
    expect(chosen).to_have_value("mandelbrot")
    visitor.editor.get_by_text("mandelbrot").dblclick()
    keyboard.press("Backspace")
    keyboard.type("set")
    expect(chosen).to_have_value("set")
    visitor.write("def main(n):\n    return twice(n)\ndef twice(n):\n    return 2 * n\n")
    expect(chosen).to_have_value("main")
