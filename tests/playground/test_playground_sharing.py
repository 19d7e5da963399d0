"""Links, downloads, themes, the keyboard and small screens."""

import re

from node_support import run_in_node
from playground_support import everywhere, on_both_sites
from playwright.sync_api import expect

from kernbox import export

MARKUP = "<b id=marker>&amp;</b>"


@on_both_sites
def test_a_link_carries_the_state(visitor, new_visitor):
    visitor.write("def größe(x):\n    return x + 1  # 😀\n\ndef other():\n    return 0\n")
    visitor.page.get_by_label("Function").select_option("größe")
    visitor.argument("x").fill("np.ones((2, 3))")
    visitor.page.get_by_label("dtype of x").select_option("float32")
    visitor.page.get_by_label("Layout of x").select_option("Fortran")
    visitor.show("Types")
    visitor.press("Share")
    expect(visitor.page.locator(".notice")).to_contain_text("Link copied")
    link = visitor.page.evaluate("navigator.clipboard.readText()")
    assert "#1/" in link

    guest = new_visitor(link)
    expect(guest.editor).to_contain_text("# 😀")
    expect(guest.card("Signature")).to_contain_text("größe(x: float32[::1, :])")
    guest.show("Result")
    expect(guest.view).to_contain_text("Nothing has run yet")

    for changed, complaint in {link[:-30]: "damaged", link.replace("#1/", "#2/"): "has format 2"}.items():
        guest.page.goto("about:blank")
        # The notice is gone after some seconds, so it cannot wait for the example to run.
        guest.page.goto(changed)
        expect(guest.page.locator(".notice")).to_contain_text(complaint)
        expect(guest.editor).to_contain_text("mandelbrot")


def test_work_survives_an_example_and_a_reload(visitor):
    visitor.write("def mine():\n    return 1\n")
    visitor.choose_example("Stencil")
    expect(visitor.editor).to_contain_text("diffuse")
    visitor.page.go_back()
    expect(visitor.editor).to_contain_text("mine")
    visitor.page.reload()
    expect(visitor.editor).to_contain_text("mine")


@everywhere
def test_markup_stays_text(visitor):
    source = f"def f(text, fails):\n  print(text)\n  if fails:\n    raise ValueError('{MARKUP}')\n  return text\n"
    visitor.write(source, text=repr(MARKUP), fails="False")
    visitor.run()
    expect(visitor.card("result").locator("pre")).to_have_text(MARKUP)
    expect(visitor.card("printed").locator("pre")).to_have_text(MARKUP)
    expect(visitor.page.locator("#marker")).to_have_count(0)
    visitor.argument("fails").fill("True")
    visitor.run()
    expect(visitor.view.get_by_role("alert")).to_contain_text(MARKUP)
    expect(visitor.page.locator("#marker")).to_have_count(0)


@everywhere
def test_the_module_and_its_loader_can_be_saved(visitor, tmp_path):
    visitor.write("import numpy as np\nTABLE = np.arange(4) ** 2\ndef f(n):\n    return TABLE[n]\n", n="1")
    (tmp_path / "kernel.wasm").write_bytes(visitor.export("f.wasm"))
    (tmp_path / "kernbox.mjs").write_bytes(loader := visitor.export("kernbox.mjs"))
    assert loader == export.loader().encode()
    assert run_in_node(tmp_path, "const f = await load(bytes);", "f(3)") == "9n"

    visitor.write("import numpy as np\ndef f(a):\n    return str(np.polynomial.Polynomial(a[0]))\n", a="np.eye(2)")
    visitor.press("Export")
    visitor.page.get_by_text("f.wasm").click()
    expect(visitor.page.get_by_text("There is no module to save: line 3: f needs")).to_be_visible()


def test_the_theme_follows_the_system_until_one_is_chosen(new_visitor, url):
    dark, light = re.compile(r"rgb\(\d\d, "), re.compile(r"rgb\(2\d\d, ")
    visitor = new_visitor(url, color_scheme="dark")
    expect(visitor.source).to_have_css("background-color", dark)
    visitor.press("Switch between light and dark")
    expect(visitor.source).to_have_css("background-color", light)
    visitor.page.reload()
    expect(visitor.source).to_have_css("background-color", light)


def test_it_works_by_keyboard_alone(visitor):
    def press(*keys):
        for key in keys:
            visitor.page.keyboard.press(key)

    def tab_to(target):
        for _ in range(30):
            if target.evaluate("element => element === document.activeElement"):
                break
            press("Escape", "Tab")
        expect(target).to_be_focused()

    press("Tab", "Enter", "Tab", "Tab", "Enter")
    expect(visitor.editor).to_contain_text("def wave")
    tab_to(visitor.editor)
    press("ControlOrMeta+a")
    visitor.page.keyboard.type("def twice(n):\nreturn 2 * n")
    visitor.wait_for_compilation()
    expect(visitor.source.locator(".cursor-line")).to_contain_text("n: int")
    press("ControlOrMeta+Enter")
    expect(visitor.card("result").locator("pre")).to_have_text("200")
    tab_to(visitor.argument("n"))
    press("4", "Enter")
    expect(visitor.card("result").locator("pre")).to_have_text("8")

    tab_to(visitor.page.get_by_role("tab", name="Result"))
    press("ArrowRight", "ArrowRight")
    listing = visitor.view.get_by_role("textbox")
    expect(listing).to_contain_text("function twice")
    tab_to(listing)
    press("ControlOrMeta+Home", "ArrowDown")
    expect(visitor.editor.locator(".lit")).to_contain_text("return 2 * n")


def test_a_lost_server_is_named_and_tried_again(visitor):
    visitor.page.context.set_offline(True)
    visitor.write("def f():\n    return 7\n", "failed")
    expect(visitor.source.get_by_role("alert")).to_contain_text("No answer from the server")
    visitor.page.context.set_offline(False)
    visitor.run()
    visitor.wait_for_compilation()
    expect(visitor.card("result").locator("pre")).to_have_text("7")
