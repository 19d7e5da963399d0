"""The page loses no work, and shows nothing of other work as if it were this one's."""

import re

import numpy as np
from playground_support import everywhere
from playwright.sync_api import expect

# In format 1, which people have kept.
EARLIER_LINK = (
    "#1/q1Yqzi8tSk5VslJKSU1TSC86vO3w_FSNCk2rmDwFIChKLSktylOoUNBWMIzJU9JRSivNSy7JzM8DaoAqBgomFqW"
    "X5qbmlRQrWUVHK1UARfIK9PLzUos1NIx0FIw1NUEac_ITS4yNgCw3pdhYHaWyzNRyoCEllQWpxUq1AA"
)
TWO = "def first(a):\n    return a[0]\ndef second(b):\n    return b[-1]\n"


@everywhere
def test_reload_back_and_forward_keep_all_of_the_work(visitor, tmp_path):
    # The address is then never rewritten, as it is not yet when one of these comes right after a key.
    visitor.page.evaluate("() => { const wait = setTimeout; setTimeout = (f, t) => (t === 400 ? 0 : wait(f, t)); }")
    np.save(tmp_path / "small.npy", np.arange(7))
    visitor.write(TWO, b="np.arange(4)")
    visitor.page.get_by_label("Function").select_option("first")
    visitor.upload("a", tmp_path / "small.npy")
    expect(visitor.argument("a")).to_have_value("small.npy")
    visitor.choose_example("Type error")
    visitor.write("def third():\n    return 3\n")
    visitor.page.go_back()
    expect(visitor.argument("a")).to_have_value("small.npy")
    visitor.write(TWO.replace("a[0]", "a[5]"))
    visitor.page.reload()
    visitor.run()
    expect(visitor.card("result").locator("pre")).to_have_text("5")
    visitor.page.get_by_label("Function").select_option("second")
    expect(visitor.argument("b")).to_have_value("np.arange(4)")

    np.save(tmp_path / "large.npy", np.zeros(1 << 19))
    visitor.upload("b", tmp_path / "large.npy")
    expect(visitor.argument("b")).to_have_value("large.npy")
    visitor.page.reload()
    expect(visitor.page.locator(".notice")).to_contain_text("Upload large.npy again")
    expect(visitor.argument("b")).to_have_value("")
    visitor.page.go_forward()
    expect(visitor.editor).to_contain_text("third")


def test_an_earlier_link_opens_and_other_work_shows_nothing_of_it(new_visitor, url):
    visitor = new_visitor(url + EARLIER_LINK)
    expect(visitor.card("Signature")).to_contain_text("größe(x: float32[::1, :])")
    visitor.choose_example("Type error")
    visitor.wait_for_compilation("failed")
    expect(visitor.view).to_have_text(re.compile("^Nothing has compiled yet"))

    visitor.page.context.set_offline(True)
    visitor.page.go_back()
    expect(visitor.status).to_have_text("No answer from the server")
    visitor.page.context.set_offline(False)
    visitor.wait_for_compilation()
    expect(visitor.card("Signature")).to_contain_text("größe")
