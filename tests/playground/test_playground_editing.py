"""The editor and the views of the compiler's stages."""

import re

import pytest
from playground_support import everywhere, on_both_sites
from playwright.sync_api import expect

SCALE = """def scale(x, k):
    total = 0.0
    for i in range(x.size):
        x[i] = x[i] * k
    for i in range(1, x.size):
        x[i] = x[i - 1] - x[i]
    return total
"""


def test_an_error_is_underlined_with_its_hint_and_the_last_output_stays(visitor):
    visitor.show("WAT")
    expect(visitor.view).to_contain_text("$mandelbrot")
    visitor.choose_example("Type error")
    visitor.wait_for_compilation("failed")
    expect(visitor.view).not_to_contain_text("$mandelbrot")
    underline = visitor.editor.locator(".cm-lintRange-error")
    assert "".join(underline.all_inner_texts()) == "ordered[len(values) / 2]"
    expect(visitor.source.get_by_role("alert")).to_contain_text(re.compile("line 7.*Hint:.*//"))
    underline.first.hover()
    expect(visitor.source.locator(".cm-tooltip")).to_contain_text("//")

    visitor.line(7).click(position={"x": 500, "y": 8})
    for key in ["ArrowLeft"] * 3 + ["/"]:
        visitor.page.keyboard.press(key)
    visitor.wait_for_compilation()
    expect(underline).to_have_count(0)
    expect(visitor.view).not_to_contain_text("Showing the last version")

    visitor.page.keyboard.press("Backspace")
    expect(visitor.view).to_contain_text("Showing the last version that compiled")
    visitor.show("Assembly")
    expect(visitor.view).to_contain_text("from line 7")


@on_both_sites
def test_errors_point_at_the_right_characters(visitor):
    visitor.write('def f(x):\n    größe = len("😀😀") + missing\n', "failed")
    expect(visitor.editor.locator(".cm-lintRange-error")).to_have_text("missing")
    visitor.write("def f(x):\n    return x +\n", "failed")
    expect(visitor.source.get_by_role("alert")).to_contain_text("line 2")
    visitor.write("def f(x):\n    y = abs(x\n    z = 2\n    return y\n", "failed")
    expect(visitor.source.get_by_role("alert")).to_contain_text("line 2this ( is never closed")
    expect(visitor.line(2).locator(".cm-lintRange-error")).to_have_text("(")
    visitor.write("", "failed")
    expect(visitor.source.get_by_role("alert")).to_contain_text("no function")


def test_a_warning_is_underlined(visitor):
    source = "def f(x):\n    total = 0\n    for i in range(x.size):\n        total += x[i]\n    return total\n"
    visitor.write(source, x="np.ones(3, np.uint8)")
    expect(visitor.source.locator(".problem.warning")).to_contain_text("uint8")
    expect(visitor.line(4).locator(".cm-lintRange-warning").first).to_be_visible()


@on_both_sites
def test_a_variable_that_may_have_no_value_is_underlined(visitor):
    source = "def f(x):\n    if x[0] > 0:\n        sign = total = 1\n    total += x.max()\n    return sign * total\n"
    visitor.write(source)
    expect(visitor.editor.locator(".cm-lintRange-warning")).to_have_text(["total", "sign"])
    expect(visitor.source.locator(".problem.warning").last).to_contain_text("line 5sign may have no value")
    visitor.write(source.replace("    if", "    sign = total = 0\n    if"))
    expect(visitor.source.locator(".problem")).to_have_count(0)


@everywhere
def test_types_follow_the_dtype_and_layout_of_an_argument(visitor):
    visitor.write("def f(a):\n    row = a[0]\n    return row[0] * 2 > 1\n", a="np.ones((3, 4))")
    inline = visitor.editor.locator(".inline-type")
    expect(inline).to_have_text([": float64[:, ::1]", ": float64[::1]"])
    visitor.page.get_by_label("dtype of a").select_option("int16")
    expect(inline).to_have_text([": int16[:, ::1]", ": int16[::1]"])
    visitor.page.get_by_label("Layout of a").select_option("Fortran")
    expect(inline).to_have_text([": int16[::1, :]", ": int16[:]"])

    visitor.line(3).get_by_text("2", exact=True).hover()
    expect(visitor.source.locator(".type-tip > span")).to_have_text(["2", "int"])
    box = visitor.line(3).get_by_text("2", exact=True).bounding_box()
    visitor.page.mouse.move(box["x"] - 1.5 * box["width"], box["y"] + 8)
    expect(visitor.source.locator(".type-tip > span")).to_have_text(["row[0] * 2", "int16"])

    visitor.show("Types")
    expect(visitor.card("Signature")).to_contain_text("f(a: int16[::1, :]) → ")
    expect(visitor.card("Variables").get_by_role("row").last).to_contain_text("rowint16[:]line 2")
    visitor.page.get_by_label("Inline types").uncheck()
    expect(inline.first).to_be_hidden()


@on_both_sites
def test_the_margin_says_what_became_of_each_loop(visitor):
    visitor.write(SCALE)
    badges = visitor.source.locator(".margin .badge")
    expect(badges).to_have_text([re.compile(r"SIMD ×\d+"), "scalar"])
    expect(badges.last).to_have_attribute("title", re.compile("not vectorised: .+"))
    visitor.line(5).click()
    expect(visitor.source.locator(".cursor-line")).to_contain_text("not vectorised: ")
    visitor.write("import numpy as np\ndef f(x):\n    for v in np.sort(x * 2):\n        x[0] = x[0] / 2 + v\n")
    expect(badges).to_have_text(["scalar"])
    visitor.choose_example("Ufunc")
    expect(badges).to_have_count(1)
    visitor.editor.get_by_text("def", exact=True).click()
    expect(visitor.source.locator(".cursor-line")).to_contain_text("vectorised, ")
    visitor.choose_example("Array expressions")
    expect(badges.filter(has_text="fused").first).to_be_visible()


@everywhere
def test_passes_can_be_compared_and_idle_ones_are_hidden(visitor):
    visitor.write(SCALE)
    visitor.show("IR")
    passes = visitor.view.get_by_role("navigation", name="Passes")
    expect(passes).to_contain_text("vectorise")
    expect(passes).not_to_contain_text("fuse")
    passes.get_by_role("button", name="lower").click()
    expect(visitor.view.get_by_role("textbox")).not_to_contain_text("f64x")

    passes.get_by_role("button", name="vectorise").click()
    visitor.press("Changes")
    expect(visitor.view.locator(".cm-line.added", has_text=re.compile(r"f64x\d+ = multiply")).first).to_be_visible()
    passes.get_by_role("checkbox").check()
    passes.get_by_role("button", name="fuse idle").click()
    expect(visitor.view.locator(".tally")).to_have_text("+0 −0")


def test_lines_light_up_in_both_directions(visitor):
    visitor.write("def f(x, y):\n    a = x * y\n    b = a - x\n    return b\n", x="1.5", y="2.5")
    operations = {
        "IR": ("multiply", "subtract"),
        "WAT": ("f64.mul", "f64.sub"),
        "Cranelift": ("fmul", "fsub"),
        "Assembly": (re.compile("mulsd|fmul"), re.compile("subsd|fsub")),
    }
    for tab, (multiply, subtract) in operations.items():
        visitor.show(tab)
        visitor.line(2).click()
        lit = visitor.view.locator(".cm-line.lit")
        expect(lit.filter(has_text=multiply)).to_have_count(1)
        expect(lit.filter(has_text=subtract)).to_have_count(0)
        visitor.view.locator(".cm-line", has_text=subtract).click()
        expect(visitor.editor.locator(".lit")).to_contain_text("a - x")


def test_lines_keep_their_code_while_the_source_is_broken(visitor):
    visitor.write("def f(x, y):\n    a = x * y\n    b = a - x\n    return b\n", x="1.5", y="2.5")
    visitor.show("WAT")
    visitor.line(1).click(position={"x": 500, "y": 8})
    visitor.page.keyboard.insert_text("\n    c = ")
    visitor.wait_for_compilation("failed")
    lit = visitor.view.locator(".cm-line.lit")
    expect(visitor.view).to_contain_text(re.compile(r"\D0 of \d+ from line 2"))
    visitor.line(3).click()
    expect(lit.filter(has_text="f64.mul")).to_have_count(1)
    expect(lit.filter(has_text="f64.sub")).to_have_count(0)
    visitor.view.locator(".cm-line", has_text="f64.sub").click()
    expect(visitor.editor.locator(".lit")).to_contain_text("a - x")
    visitor.show("Types")
    expect(visitor.card("Variables").get_by_role("row").last).to_have_text("bfloatline 4")


def test_the_graph_keeps_its_place(visitor):
    visitor.show("Graph")
    frame = visitor.view.locator(".graph")
    # How far down the drawing the middle of the frame is, once the page has seen it scroll.
    middle = """async (frame) => {
      await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
      return (frame.scrollTop + frame.clientHeight / 2) / frame.scrollHeight;
    }"""
    frame.evaluate("frame => frame.scrollTo(0, frame.scrollHeight / 2)")
    place = pytest.approx(frame.evaluate(middle), abs=0.01)
    visitor.press("Zoom in")
    assert frame.evaluate(middle) == place
    visitor.argument("limit").fill("50")
    visitor.wait_for_compilation()
    assert frame.evaluate(middle) == place
    visitor.show("Types")
    visitor.show("Graph")
    assert frame.evaluate(middle) == place
    visitor.line(1).click()
    assert frame.evaluate(middle) == place
    visitor.line(6).click()
    expect(frame.locator(".block.lit").first).to_be_in_viewport()


@everywhere
def test_the_graph_draws_branches_and_loops(visitor):
    visitor.choose_example("Endless loop")
    visitor.wait_for_compilation()
    visitor.show("Graph")
    expect(visitor.view.locator(".edge.backward").first).to_contain_text("repeat")
    assert {"true", "false"} <= set(visitor.view.locator(".edge text").all_text_contents())
    visitor.page.get_by_label("Whole blocks").check()
    visitor.line(5).click()
    expect(visitor.view.locator(".block.lit", has_text="multiply")).to_be_visible()
    visitor.view.locator('text[data-line="6"]').first.click()
    expect(visitor.editor.locator(".lit")).to_contain_text("+= 1")

    drawing = visitor.view.locator(".graph svg")
    width = drawing.get_attribute("width")
    visitor.press("Zoom in")
    expect(drawing).not_to_have_attribute("width", width)
