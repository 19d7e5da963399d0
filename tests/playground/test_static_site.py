"""The playground on a host of static files, with the compiler in the browser."""

import io
import re
import sys

import numpy as np
from playground_support import on, static_site, without_server
from playwright.sync_api import expect
from test_playground_keeping import EARLIER_LINK

from support.web_engine import ROOT

sys.path.append(str(ROOT / "tools/manual"))

from playground_links import with_links  # noqa: E402


def result_of(visitor, source, **expressions):
    visitor.write(source, **expressions)
    visitor.run()
    return visitor.card("result").locator("pre")


@without_server
def test_once_loaded_it_works_and_reloads_without_its_host(new_visitor, tmp_path):
    with static_site(tmp_path) as url:
        visitor = new_visitor(url)
        visitor.page.evaluate("navigator.serviceWorker.ready.then(() => {})")
    # Cancelling ends a worker, and the next must start without the network too.
    visitor.choose_example("Endless loop")
    visitor.press("Run")
    visitor.press("Cancel")
    expect(visitor.view).to_contain_text("Cancelled")
    source = "from scipy import special\ndef f(n):\n    return n + int(special.jv(0, n * 0.0))\n"
    expect(result_of(visitor, source, n="4")).to_have_text("5")
    visitor.page.reload()
    visitor.wait_for_compilation()
    visitor.run()
    expect(visitor.card("result").locator("pre")).to_have_text("5")


@without_server
def test_limits_name_the_line(visitor):
    alert = visitor.view.get_by_role("alert")
    endless = "import kernbox as kb\n@kb.njit(timeout=0.2)\ndef f(n):\n    n += 1\n    while n:\n        n |= 1\n"
    result_of(visitor, endless, n="1")
    expect(alert).to_contain_text(re.compile("TimeLimitExceededline [56].*time limit of 0.2 s"))
    result_of(visitor, "import numpy as np\ndef f(n):\n    n *= 10\n    return np.ones(n)\n", n="10**7")
    expect(alert).to_contain_text(re.compile("MemoryLimitExceededline 4.*limit of 536870912 bytes"))
    result_of(visitor, "def f(n):\n    n += 1\n    return f(n) + 1 if n else 0\n")
    expect(alert).to_contain_text("RecursionErrorline 3")


@without_server
def test_deep_nesting_compiles_or_is_refused_and_the_compiler_goes_on(visitor):
    chain = "".join(f"def g{at}(x):\n    return g{at + 1}(x) + 1\n" for at in range(1500))
    for body in ("-" * 1900 + "x", "x" + " + x" * 1900, "g0(x)"):
        helpers = f"{chain}def g1500(x):\n    return x\n" if body == "g0(x)" else ""
        visitor.write(f"{helpers}def f(x):\n    return {body}\n", re.compile("compiled|failed"), x="1.5")
        if visitor.status.get_attribute("data-state") == "failed":
            expect(visitor.source.get_by_role("alert")).to_contain_text(re.compile("too deeply|the limit"))
    expect(result_of(visitor, "def f(x):\n    return x * 2\n")).to_have_text("3.0")


@without_server
def test_an_earlier_link_opens_and_native_views_say_what_they_need(new_visitor, url):
    visitor = new_visitor(url + EARLIER_LINK)
    expect(visitor.card("Signature")).to_contain_text("größe(x: float32[::1, :])")
    for tab in ("Cranelift", "Assembly"):
        visitor.show(tab)
        expect(visitor.view).to_contain_text("kernbox playground")
    visitor.show("WAT")
    expect(visitor.view).to_contain_text("(module")


@on("chromium static")
def test_a_missing_compiler_is_named_and_tried_again(new_visitor, url):
    visitor = new_visitor(url, service_workers="block")
    visitor.page.route("**/engine-*.wasm", lambda route: route.fulfill(status=404))
    visitor.page.reload()
    expect(visitor.status).to_have_text("The compiler did not load")
    visitor.page.unroute("**/engine-*.wasm")
    visitor.wait_for_compilation()


def saved(array, save=np.save):
    save(file := io.BytesIO(), array)
    return file.getvalue()


@on("chromium static")
def test_a_file_of_any_dtype_is_read_and_a_bad_one_is_refused(visitor):
    padded = np.dtype({"names": ["é's", "b"], "formats": ["u1", ("f8", 2)], "offsets": [0, 8], "itemsize": 32})
    files = [
        (saved(np.float32(2.5)), "x[()]", "2.5"),
        (saved(np.array([3, 4], ">i2")), "x[1]", "4"),
        (saved(np.array([False, True])), "x[1]", "True"),
        (saved(np.array([1j, 2j], "c8")), "x[1].imag", "2.0"),
        (saved(np.array(["ab", "é😀"])), "x[1]", "é😀"),
        (saved(np.array(["2020-01-01", "2020-01-09"], "M8[D]")), "(x[1] - x[0]).astype('int64')", "8"),
        (saved(np.array([(1, (2, 3)), (4, (5, 6))], padded)), "x['b'][1, 1] + x[\"é's\"][1]", "10.0"),
        (saved(np.zeros((0, 3))), "x.shape", "(0, 3)"),
        (b"", None, "not a .npy file"),
        (saved(np.ones(3), np.savez), None, "an archive"),
        (saved(np.array([None])), None, "Python objects"),
        (saved(np.ones(2, np.longdouble)), None, "cannot use this file's dtype"),
        (saved(np.ones(100))[:-8], None, "cut short"),
        (saved(np.ones(100))[:20], None, "damaged"),
    ]
    for number, (data, expression, expected) in enumerate(files):
        visitor.write(f"def f(x):\n    return {expression or 'x'}\n", re.compile("compiled|failed"))
        visitor.upload("x", {"name": f"{number}.npy", "mimeType": "application/octet-stream", "buffer": data})
        expect(visitor.argument("x")).to_have_value(f"{number}.npy")
        visitor.run()
        if expression:
            expect(visitor.card("result").locator("pre")).to_have_text(expected)
        else:
            expect(visitor.view.get_by_role("alert")).to_contain_text(expected)
        visitor.press("Remove the file for x")


@on("chromium static")
def test_each_link_of_the_manual_opens_and_runs(visitor, url):
    pages = {path.name: with_links(path.read_text("utf-8")) for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
    link = re.compile(r'href="playground/index\.html(#1/[\w-]+)">Open <code>(\w+)')
    links = [(name, *found) for name, text in sorted(pages.items()) for found in link.findall(text)]
    assert len(links) >= 25 and {"README.md", "tutorial.md", "ufuncs.md"} <= {name for name, _, _ in links}
    for name, fragment, function in links:
        visitor.page.goto(url + fragment)
        expect(visitor.view).to_contain_text("Nothing has run yet")
        expect(visitor.page.get_by_label("Function")).to_have_value(function)
        visitor.run()
        assert visitor.figure("SIMD on").count() == 1, f"{function} in {name}: {visitor.view.inner_text()}"
