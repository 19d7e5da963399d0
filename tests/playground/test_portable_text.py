"""The loader's formatting, against Python's and NumPy's in a sandbox."""

import random

from node_support import check_portable, run_in_node

HEAD = "import numpy as np\n"
FLOATS = (0.0, -0.0, 0.5, 2.5, -1234567.125, 1e-5, 1e-4, 0.1, 999999.5, 1e15, 1e16, 1e23, 5e-324, 1.5e300, -0.004)


def chosen(seed, count, *parts):
    """Texts of one choice from each part, joined with bars."""
    choose = random.Random(seed).choice
    return "|".join("".join(map(choose, parts)) for _ in range(count))


def test_print_str_and_repr(tmp_path):
    source = r"""
def f(n):
    text = "it's \"é\"\t\\\x00\xa0\u200b😀"[: 4 * n]
    values = n, n / 3, n > 1, None, text, b"a'\xff\n", 1j * n, complex(-0.0, np.nan)
    scalars = np.float32(n / 3), np.float32(n * 1e7), np.float64(n), np.uint64(2**64 - 1)
    scalars += np.bool_(n), np.complex64(n / 3)
    print(values, scalars, [n or 0.5, None, (n,), ()], {text: [n]}, tuple([0.5] * n), np.array(["ab"])[0], [])
    print(*values, *scalars, sep=", ", end="!")
    print()
    print(ascii(values), f"{n=} {text!r:>9} {scalars[0]} {scalars[5]} {values} {{}}")
    print(hex(-n), "{1}{0[0]}".format([n], 2))
    return str(n / 7), repr(text), format(n / 7, ".3f"), f"{n / 7:{n}.{n}e}"
"""
    check_portable(tmp_path, HEAD + source, [(0,), (1,), (4,)])


def test_format_specifications_and_their_errors(tmp_path):
    layouts = ["", "", "", "<", "^", "=", "*>", "0=", "😀^"], ["", "", "+", " ", "-"], [""] * 9 + ["z"], ["", "", "#"]
    sizes = ["", "", "0"], ["", "1", "9", "12"], ["", "", "", ",", "_"], ["", "", "", ".0", ".1", ".3", ".17"]
    specifications = chosen(0, 200, *layouts, *sizes, ["", "", "", *"bcdeEfFgGnosxX%"]) + "|.|,_|dd|s|.2|^7|05"
    # From Python 3.14 on, the digits of a fraction can be grouped.
    specifications += "|._|.,f|020,.7_f|._e|.9_g|.5_%|._x|._n|.__|.,_|._ff|#.0_f"
    templates = chosen(1, 80, "%", ["", "", *"-+ #0", "+0", "#0"], ["", "8"], ["", ".0", ".3"], "diuoxXeEfFgGsra")
    templates += "|%|%%|%s %s|%y|%c|😀%5.2y|%!|%'|%é|%\t"
    source = f"""
def show(value):
    for text in {specifications!r}.split("|"):
        try:
            print(text, format(value, text))
        except (ValueError, OverflowError, TypeError) as error:
            print(text, error)
    for text in {templates!r}.split("|"):
        try:
            print(text, text % (value,))
        except (ValueError, OverflowError, TypeError) as error:
            print(text, error)
def f():
    for value in [*{FLOATS}, -np.inf, np.nan, 0, 65, -1234567, 2**63 - 1, True, "é😀z", 1.5 - 2e9j, 2j, None]:
        show(value)
"""
    check_portable(tmp_path, HEAD + source, [()])


def test_floats_have_their_shortest_digits(tmp_path):
    source = """
def f(n):
    bits = np.arange(1, n).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    powers = np.ldexp(np.ones(276, np.float32), np.arange(-149, 127))
    print([x for x in bits.view(np.float64)], [x for x in bits.view(np.float32)], [x for x in powers], sep="\\n")
"""
    check_portable(tmp_path, HEAD + source, [(300,)])


def test_arrays_are_printed_as_numpy_prints_them(tmp_path):
    source = """
def f(rows, columns, power):
    whole = (np.arange(rows * columns) ** 3 % 1009 - 300).reshape(rows, columns)
    a = whole / (8 if power % 2 else 7) * 10.0**power
    holed = np.where(whole % 5 == 0, np.nan, np.where(whole % 7 == 0, -np.inf, a))
    for each in (whole.astype(np.int16), whole > 0, a.ravel(), holed, a.astype(np.float32), (a + 1j * holed)[None]):
        print(each, repr(each), sep="\\n")
    print(np.array(power / 3), [np.array(power > 0)])
"""
    shapes = (0, 3), (1, 1), (2, 3), (3, 30), (2, 600), (40, 40)
    check_portable(tmp_path, HEAD + source, [(*shape, power) for shape in shapes for power in (-7, -2, 0, 1, 5, 30)])


def test_the_console_gets_whole_lines_and_a_message_is_formatted(tmp_path):
    source = "def f(n):\n    print('%d', end='')\n    print(n, 'a\\nb', end='')\n"
    source += "    if n:\n        raise ValueError(f'{n / 1} is not {n / 3:.2f}')\n"
    check_portable(tmp_path, source, [(0,)])
    setup = """
const [f, lines, log] = [await load(bytes), [], console.log];
console.log = (...parts) => lines.push(parts.at(-1));
const failed = await failure(() => f(2));
console.log = log;"""
    assert run_in_node(tmp_path, setup, "[lines, failed]") == [["%d2 a", "b"], ["ValueError", "2.0 is not 0.67", 5]]


def test_numbers_are_read_and_cases_changed(tmp_path):
    numerals = chosen(
        2, 300, ["", "", " ", "-", "+", "\u2003"], ["", "", "0", "0x", "0B_", "."], *[[*"0119_٣fe.", "", ""]] * 3
    )
    numerals += "|inf|-Infinity|nan|1e400|-922337203685|7\x1c"
    source = f"""
def f():
    for text in {numerals!r}.split("|"):
        for base in [-1, 0, 2, 10, 16]:
            try:
                print(float(text) if base < 0 else int(text, base))
            except ValueError as error:
                print(error)
    for text in ["straße", "ΟΔΟΣ Σ", "İǅ", "é²", "É1", "ª"]:
        print(text.upper(), text.lower(), text.isalpha(), text.isalnum(), text.isupper(), text.islower())
"""
    check_portable(tmp_path, source, [()])
