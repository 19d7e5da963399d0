"""The page for visitors with a screen reader, a keyboard alone, or a small touch screen."""

from pathlib import Path

import pytest
from playground_support import everywhere
from playwright.sync_api import expect

AXE = Path(__file__).parents[2] / "playground/node_modules/axe-core/axe.min.js"
TABS = ["Result", "Types", "IR", "Graph", "WAT", "Cranelift", "Assembly"]
PHONE = {"viewport": {"width": 320, "height": 640}, "has_touch": True}
# Small, since axe takes long over each block of a graph.
KERNEL = """def a_function_with_a_long_name(values, a_parameter_with_a_long_name):
    for i in range(1, values.size):
        values[i] = last = values[i - 1] + a_parameter_with_a_long_name
    return values, values[:3] * last
"""
VIOLATIONS = """async () => {
  const { violations } = await axe.run({ preload: false, resultTypes: ["violations"] });
  return violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
}"""
# What reaches past the side of the screen or of its panel, and is in nothing that scrolls to it.
CUT_OFF = """() => [...document.querySelectorAll("#page *")].filter((element) => {
  const box = element.getBoundingClientRect(), frame = element.parentElement.closest(".card, .panel, #page");
  const scroller = element.closest(".cm-editor, .graph, .elements, .value > *");
  const { left, right } = frame.getBoundingClientRect();
  return !scroller && box.width > 0 && (box.left < left - 1 || box.right > right + 1);
}).map((element) => element.outerHTML.slice(0, 120))"""
HAS_RING = """() => {
  const focused = document.activeElement, editor = focused.closest(".cm-content")?.closest(".cm-editor");
  const style = editor ? getComputedStyle(editor, "::after") : getComputedStyle(focused.closest(".field") ?? focused);
  return [focused.outerHTML.slice(0, 120), focused === document.body || style.outlineStyle !== "none"];
}"""


def each_view(visitor, tabs):
    visitor.write(KERNEL)
    visitor.run()
    for tab in tabs:
        visitor.show(tab)
        expect(visitor.view.locator(".card, .cm-line, .block").first).to_be_visible()
        yield tab


@pytest.mark.parametrize(("scheme", "options"), [("light", {}), ("dark", PHONE)], ids=["light", "dark phone"])
@everywhere
def test_axe_finds_no_violation(new_visitor, url, scheme, options):
    visitor = new_visitor(url, color_scheme=scheme, **options)
    visitor.page.evaluate(AXE.read_text("utf-8"))
    found = {tab: visitor.page.evaluate(VIOLATIONS) for tab in each_view(visitor, TABS[:5])}
    visitor.write("def f(x):\n    return x[0.5]\n", "failed")
    visitor.press("Examples")
    found["an error and a menu"] = visitor.page.evaluate(VIOLATIONS)
    assert not any(found.values()), "\n".join(f"{tab}: {each}" for tab in found for each in found[tab])


def test_all_that_takes_the_focus_shows_it(visitor):
    for tab in each_view(visitor, ["Result", "IR", "Graph"]):
        visitor.page.get_by_role("button", name="Examples").focus()
        for _ in range(30):
            visitor.page.keyboard.press("Escape")
            visitor.page.keyboard.press("Tab")
            element, has_ring = visitor.page.evaluate(HAS_RING)
            assert has_ring, (tab, element)


def test_every_view_fits_a_small_phone_and_a_badge_can_be_tapped(new_visitor, url):
    visitor = new_visitor(url, **PHONE)
    for tab in each_view(visitor, TABS):
        assert visitor.page.evaluate(CUT_OFF) == [], tab
        assert visitor.page.evaluate("document.documentElement.scrollWidth") == 320, tab
    visitor.source.locator(".margin .badge").first.tap()
    reasons = visitor.source.locator(".cursor-line .remark")
    expect(reasons).to_contain_text("not vectorised: ")
    expect(reasons).to_be_in_viewport()

    visitor.write("def f(x):\n    return x\n", x="np.linspace(2.057e-6, 9.99e-4, 400).reshape(20, 20)")
    visitor.show("Result")
    visitor.run()
    # The ends of the colour scale stay on either side of it.
    ramp, caption = (visitor.card("result").locator(part).bounding_box() for part in (".ramp", "figcaption"))
    assert ramp["y"] + ramp["height"] / 2 == pytest.approx(caption["y"] + caption["height"] / 2, abs=2)
