"""Running kernels from the page, on the server and in the browser."""

import os
import re

import numpy as np
from playground_support import IN_BROWSER, everywhere, on_both_sites, playground
from playwright.sync_api import expect

TIME = re.compile(r"^([\d.]+ (µs|ms|s)|Too brief)$")
IDENTITY = "def f(x):\n    return x\n"


@everywhere
def test_it_opens_on_a_picture_with_its_times(visitor):
    picture = visitor.card("result").get_by_role("img")
    expect(picture).to_have_accessible_name(re.compile("Image of 540 rows and 720 columns, from 1 to 10"))
    for name in ("SIMD on", "SIMD off", "Compile"):
        expect(visitor.figure(name)).to_have_text(TIME)
    brightness = "(canvas, [x, y]) => canvas.getContext('2d').getImageData(x, y, 1, 1).data[1]"
    assert picture.evaluate(brightness, [500, 270]) > 200 > 50 > picture.evaluate(brightness, [0, 0])
    picture.hover()
    expect(visitor.card("result").locator("figcaption")).to_have_text(re.compile(r"\[\d+, \d+\] = 10.0"))


@everywhere
def test_the_gallery_gives_the_same_results_in_the_browser(visitor):
    for title in ("Ufunc", "Gufunc", "Mandelbrot", "Stencil", "Array expressions", "Gradient", "Bytes"):
        visitor.choose_example(title)
        expect(visitor.figure("SIMD on")).to_have_text(TIME)
        visitor.wait_for_compilation()
        visitor.run(visitor.run_buttons[-1])
        expect(visitor.card("result").or_(visitor.card("result[0]"))).to_be_visible()
        visitor.expect_same_bits()


def test_a_result_of_several_types_in_the_browser(visitor):
    visitor.write(
        "def f(x):\n    return (x if len(x) > 5 else 0), max(0, x[1]), (x * 2 if x[1] else 'none')\n", x="np.ones(2)"
    )
    visitor.run()
    expect(visitor.figure("SIMD on")).to_have_text(TIME)
    visitor.run(IN_BROWSER)
    visitor.expect_same_bits()
    expect(visitor.card("result[0]").locator("pre")).to_have_text("0")
    expect(visitor.card("result[1]").locator("pre")).to_have_text("1.0")
    expect(visitor.card("result[2]").locator("tbody td")).to_have_text(["2.0", "2.0"])


@on_both_sites
def test_values_tables_plots_and_printed_output(visitor):
    source = "def f(x, n=3):\n    print('sum', x.sum())\n    x[0] = -1\n    return x[1:n] * 2, n\n"
    visitor.write(source, x="np.linspace(0, 99, 100)")
    visitor.run()
    expect(visitor.card("result[0]").locator("tbody td")).to_have_text(["2.0", "4.0"])
    expect(visitor.card("result[1]").locator("pre")).to_have_text("3")
    expect(visitor.card("printed").locator("pre")).to_have_text("sum 4950.0")
    changed = visitor.card("x, after the call")
    expect(changed.get_by_role("img")).to_have_accessible_name("Line plot, from -1 to 99")
    changed.get_by_role("button", name="Table").click()
    expect(changed.locator("tbody td").first).to_have_text("-1.0")

    # The argument starts afresh for each run.
    visitor.argument("n").fill("2")
    expect(visitor.view).to_contain_text("result of an earlier version")
    visitor.run()
    expect(visitor.card("result[1]").locator("pre")).to_have_text("2")
    expect(visitor.card("printed").locator("pre")).to_have_text("sum 4950.0")


@on_both_sites
def test_values_of_every_kind_are_shown_alike_from_both_places(visitor):
    visitor.write(IDENTITY)
    for expression, text in {
        "(1, 2.0, True, None, 1j, 2**62 + 1)": "(1, 2.0, True, None, 0.0+1.0j, 4611686018427387905)",
        "(np.float32(0.1), np.float16(0.5), np.uint8(200), -np.inf)": "(0.1, 0.5, 200, -inf)",
        "('é😀', b'a\\x00')": '("é😀", b"a\\x00")',
        "np.zeros((0, 3))": "no elements",
    }.items():
        visitor.argument("x").fill(expression)
        for button in visitor.run_buttons:
            visitor.run(button)
            expect(visitor.card("result").locator("pre")).to_have_text(text)
        visitor.expect_same_bits()
        expect(visitor.view.locator(".figures")).not_to_contain_text(re.compile(r"\b0 µs"))


def test_a_table_puts_no_zeros_in_the_place_of_digits(visitor):
    visitor.write(IDENTITY, x="np.array([123456789.125, 2e7, 1234.5])")
    visitor.run()
    expect(visitor.card("result").locator("tbody td")).to_have_text(["1.23457e+8", "20000000.0", "1234.5"])


def test_plots_have_true_ranges_and_labels_that_differ_and_fit(visitor):
    visitor.write(IDENTITY)
    for expression, summary in {
        "np.arange(50) * 2041.0": "from 0 to 100009",
        "1e9 + np.arange(50) / 8": "from 1000000000 to 1000000006.125",
        "1 + np.arange(50) * 2.0**-52": "from 1 to 1.0000000000000109",
        "np.arange(-25, 25) * 7e306": "from -1.75e+308 to 1.68e+308",
        "np.arange(50) % 2": "from 0 to 1",
        "np.log(np.arange(50) - 1.0)": "from 0 to 3.87 (2 not finite)",
        "np.full(50, np.float32(0.1))": "all 0.1",
        "np.full(50, np.nan)": "no finite values",
        "(2**62 + np.arange(81)).reshape(9, 9)": "from 4611686018427387904 to 4611686018427387984",
        "np.ones((9, 9)) * 2j": "all 2 (magnitude)",
    }.items():
        visitor.argument("x").fill(expression)
        visitor.run()
        plot = visitor.card("result").get_by_role("img")
        expect(plot).to_have_accessible_name(re.compile(f", {re.escape(summary)}$"))
        labels = plot.locator("text[text-anchor=end]").evaluate_all(
            "labels => labels.map((label) => [Number(label.textContent), label.getBBox().x])"
        )
        heights = [height for height, _ in labels]
        assert heights == sorted(set(heights)) and all(left >= 0 for _, left in labels), expression
        assert len(labels) >= 2 or "reshape" in expression or summary.startswith(("no", "all 2")), expression
        assert "%" not in expression or heights == [0, 1]


@on_both_sites
def test_an_expression_runs_in_the_sandbox_and_sees_the_source(visitor):
    visitor.write("SIZE = 4\n" + IDENTITY, x="SIZE + 1")
    visitor.run()
    expect(visitor.card("result").locator("pre")).to_have_text("5")
    visitor.argument("x").fill("open('notes.txt')")
    expect(visitor.source.get_by_role("alert")).to_contain_text(re.compile("argument x.*open"))
    expect(visitor.argument("x")).to_have_attribute("aria-invalid", "true")
    visitor.argument("x").fill("abs(1) +")
    expect(visitor.source.get_by_role("alert")).to_contain_text("argument xthis expression ends too soon")


@everywhere
def test_an_uploaded_file_is_an_argument(visitor, tmp_path):
    np.save(tmp_path / "grid.npy", np.asfortranarray(np.arange(60_000, dtype=np.int32).reshape(200, 300)))
    visitor.write("def f(x):\n    return x[1, 2], x[-1, -1]\n")
    visitor.upload("x", tmp_path / "grid.npy")
    expect(visitor.editor.locator(".inline-type")).to_have_text(": int32[::1, :]")
    for button in visitor.run_buttons:
        visitor.run(button)
        expect(visitor.card("result").locator("pre")).to_have_text("(302, 59999)")

    (tmp_path / "table.npy").write_text("1,2,3\n")
    visitor.press("Remove the file for x")
    visitor.upload("x", tmp_path / "table.npy")
    expect(visitor.source.get_by_role("alert")).to_contain_text("not a .npy file")


@on_both_sites
def test_an_upload_may_be_big_endian_or_wide_and_may_change_on_the_disk(visitor, tmp_path):
    np.save(path := tmp_path / "grid.npy", np.asfortranarray(np.array([[1, 2], [3, np.nan]], ">f4")))
    visitor.write("def f(x):\n    x[0, 1] = 7\n    return x[:, 0]\n")
    visitor.upload("x", path)
    expect(visitor.argument("x")).to_have_value("grid.npy")
    np.save(path, np.ones(3, [(f"question_{at}", "i2") for at in range(1000)]))
    os.utime(path, (1, 1))
    for button in visitor.run_buttons:
        visitor.run(button)
        expect(visitor.card("result").locator("tbody td")).to_have_text(["1.0", "3.0"])
        expect(visitor.card("x, after the call").locator("tbody td")).to_have_text(["1.0", "7.0", "3.0", "nan"])
        expect(visitor.view).to_contain_text("grid.npy has changed on the disk")
    visitor.expect_same_bits()

    visitor.press("Remove the file for x")
    visitor.upload("x", path)
    expect(visitor.argument("x")).to_have_value("grid.npy")
    visitor.write("def f(x):\n    return x['question_999'].sum()\n")
    visitor.run()
    expect(visitor.card("result").locator("pre")).to_have_text("3")
    expect(visitor.view).not_to_contain_text("has changed")


def test_the_verdict_is_on_all_of_a_result_and_not_on_what_is_shown(visitor):
    rest = "'é😀', b'a', 2**62 + len(x), np.float32(np.nan), np.full(2, np.nan, np.float16), None, True, 1j"
    visitor.write(
        f"import numpy as np\ndef f(x):\n    return [[v * (v < 999)] * 60 for v in x], {rest}\n", x="np.arange(300.0)"
    )
    for button in visitor.run_buttons:
        visitor.run(button)
    visitor.expect_same_bits()

    # The server's run alone gets another last item.
    spoiled = lambda route: route.continue_(post_data=route.request.post_data_buffer.replace(b"v < 999", b"v < 299"))
    visitor.page.route("**/run", spoiled)
    for button in visitor.run_buttons:
        visitor.run(button)
    expect(visitor.figure("Against the server")).to_have_text("Different")

    visitor.write(IDENTITY, x="np.random.rand(3)")
    for button in visitor.run_buttons:
        visitor.run(button)
    expect(visitor.view).to_contain_text("Not comparedrandom arguments need a seed")


@everywhere
def test_an_exception_is_shown_at_its_line(visitor):
    visitor.write("def f(x, i):\n    i += 1\n    return x[i]\n", x="np.ones(3)", i="6")
    for button in visitor.run_buttons:
        visitor.run(button)
        expect(visitor.view.get_by_role("alert")).to_contain_text(re.compile("IndexErrorline 3index 7 .* size 3"))
        expect(visitor.line(3).locator(".cm-lintRange-error").first).to_be_visible()


@everywhere
def test_tables_text_random_numbers_and_linear_algebra_run_in_the_browser(visitor):
    source = """import numpy as np
def f(n):
    a = np.random.default_rng(1).normal(size=(n, n))
    print(f"{n / 7:.3f}", [n, 0.5], np.arange(3) / 2)
    spectrum = np.fft.rfft(np.linalg.inv(a @ a.T)[0])
    return {i: i / 2 for i in range(2)}, {9 - i % 2 for i in range(n)}, {"x": spectrum.real}
"""
    visitor.write(source, n="30")
    for button in visitor.run_buttons:
        visitor.run(button)
        expect(visitor.card("printed").locator("pre")).to_have_text("4.286 [30, 0.5] [0.  0.5 1. ]")
        expect(visitor.card("result[0]").locator("pre")).to_have_text("{0: 0.0, 1: 0.5}")
        expect(visitor.card("result[1]").locator("pre")).to_have_text(re.compile(r"^\{(8, 9|9, 8)\}$"))
        expect(visitor.card('result[2]["x"]').locator("tbody td")).to_have_count(16)
    visitor.expect_same_bits()


@everywhere
def test_special_functions_and_warnings(visitor):
    source = "import warnings\nfrom scipy import special\nHALF = special.zeta(2.0, 1.0) / 2\ndef f(x):\n"
    visitor.write(source + "    warnings.warn('mind this')\n    return round(special.jv(0, x) + HALF, 6)\n", x="1.0")
    for button in visitor.run_buttons:
        visitor.run(button)
        expect(visitor.card("result").locator("pre")).to_have_text("1.587665")
        expect(visitor.view.locator(".problem.warning")).to_contain_text("mind this")


def test_a_kernel_that_needs_python_says_so(visitor):
    visitor.write("import numpy as np\ndef f(a):\n    return str(np.polynomial.Polynomial(a[0]))\n", a="np.eye(4)")
    visitor.run(IN_BROWSER)
    expect(visitor.view.get_by_role("alert")).to_contain_text(re.compile("line 3f needs Python to write"))


def test_cancelling_and_an_operators_limits(new_visitor, tmp_path):
    config = tmp_path / "patient.toml"
    # With one worker and this much time, the next run is answered only if the last was really stopped.
    config.write_text('[anonymous]\ntimeout = 3600.0\nconcurrency = 1\nmemory = "32MiB"\n')
    with playground("--config", config) as url:
        visitor = new_visitor(url)
        visitor.choose_example("Endless loop")
        visitor.wait_for_compilation()
        with visitor.page.expect_request(re.compile("/run$")):
            visitor.press("Run")
        visitor.press("Cancel")
        expect(visitor.view).to_contain_text("Cancelled")
        with visitor.page.expect_worker() as started:
            visitor.press(IN_BROWSER)
        with started.value.expect_event("close"):
            visitor.press("Cancel")
        visitor.argument("n").fill("27")
        visitor.run()
        expect(visitor.card("result").locator("pre")).to_have_text("111")

        visitor.write("import numpy as np\ndef f(n):\n    return np.ones(n)\n", n="10_000_000")
        for button in visitor.run_buttons:
            visitor.run(button)
            expect(visitor.view.get_by_role("alert")).to_contain_text(re.compile("line 3.*limit of 33554432 bytes"))


def test_the_time_limit_is_shown_in_the_loop(new_visitor, tmp_path):
    config = tmp_path / "hasty.toml"
    config.write_text("[anonymous]\ntimeout = 1.0\n")
    with playground("--config", config) as url:
        visitor = new_visitor(url)
        visitor.choose_example("Endless loop")
        visitor.run()
        expect(visitor.view.get_by_role("alert")).to_contain_text(re.compile("TimeLimitExceededline [456]"))
        visitor.run(IN_BROWSER)
        expect(visitor.view.get_by_role("alert")).to_contain_text(re.compile("line [456].*time limit of 1 s"))
