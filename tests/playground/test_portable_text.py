"""The loader's formatting, against Python's and NumPy's in a sandbox."""

import ast
import os
import random
import subprocess
import sys

from node_support import check_portable, results_in_node, run_in_node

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


def tried(*statements, indent="    "):
    """Each prints its exception, if it has one."""
    handler = "except (ValueError, TypeError, OverflowError) as error:"
    lines = (line for each in statements for line in ("try:", f"    {each}", handler, "    print(error)"))
    return "".join(f"{indent}{line}\n" for line in lines)


def test_every_method_of_text(tmp_path):
    letters = "aB 1_'\u00df\u01c6\u01c5\u0149\u03a3\u03c2\u0130\u0131\ufb01\u1f80\u1fb7\u1fb3"
    letters += "\u0345\u10d0\u13a0\uab70\u00b2\u00bd\u4e09\u0663\u00ad\u00aa"
    texts = chosen(3, 300, *[[*letters, *[""] * 9]] * 3)
    shared = "upper lower swapcase capitalize title istitle isalpha isdigit isalnum isupper islower".split()
    of_str = [*shared, "casefold", "isdecimal", "isnumeric", "isidentifier", "isprintable"]
    source = f"""
def f():
    for text in {texts!r}.split("|"):
        print(text, {", ".join(f"text.{name}()" for name in of_str)})
        data = text.encode()
        print({", ".join(f"data.{name}()" for name in shared)}, data.hex(), bytearray(data).title())
    for data in b"12| 1_0.5 |\\xb2|\\xa01|0a 1B|a 1|z".split(b"|"):
{tried("print(float(data))", "print(int(data, 16))", "print(bytes.fromhex(data.decode('latin-1')))", indent=" " * 8)}
    for data in b"%s|%-5b|%r|%a|%c|%5.1f|%x|plain".split(b"|"):
{tried(*(f"print(data % {value})" for value in ("data", "65", "'é'", "bytearray(1)")), indent=" " * 8)}
"""
    check_portable(tmp_path, source, [()])


def test_encodings_and_their_errors(tmp_path):
    texts = chosen(4, 30, *[["", "a", "é", "€", "😀", "\udc80 ", "\ud800 ", "\udc80\udc41 ", "\ufeff"]] * 3)
    pieces = [
        "",
        "a",
        "\0",
        "\0\0",
        "\xff\xfe",
        "\xfe\xff",
        "\xef\xbb\xbf",
        "\xc3",
        "\xa9",
        "\xed\xa0",
        "\xf0\x9f",
        "\xd8",
        "\xdc",
    ]
    source = f"""
def f():
    for name in "utf8 UTF_8_sig utf-16 utf-16-be utf-32 utf-32le ascii latin-1".split():
        for errors in "strict ignore replace backslashreplace surrogateescape surrogatepass".split():
            for text in {texts.encode(errors="surrogatepass")!r}.decode(errors="surrogatepass").split("|"):
                try:
                    print(name, errors, text.encode(name, errors))
                except UnicodeEncodeError as error:
                    print(name, errors, error.args[2:])
            for data in {chosen(5, 60, *[pieces] * 4).encode("latin-1")!r}.split(b"|"):
                try:
                    print(name, errors, data, [ord(each) for each in data.decode(name, errors)])
                except UnicodeDecodeError as error:
                    print(name, errors, data, error.args[2:])
"""
    check_portable(tmp_path, source, [()])


CLASSES = """
import array, collections, dataclasses, datetime, enum, typing
import numpy as np
class Point(typing.NamedTuple):
    x: int
    y: float
@dataclasses.dataclass
class Body:
    place: Point
    secret: int = dataclasses.field(repr=False)
    name: str = "a"
class Colour(enum.Enum):
    RED = 1
    BLUE = 2
class Level(enum.IntEnum):
    LOW = 1
    HIGH = 2
"""


def test_containers_and_classes(tmp_path):
    source = """
def f(n):
    items = [i * i * i % 1009 - 9 for i in range(40 * n - 40)]
    print(set(items), frozenset(items[:5]), {i / 8 for i in items}, {(i, 1) for i in items[:9]})
    print(Point(n, 0.5), [Body(Point(n, 1.0), n)], Colour(n), [Colour(n), Level(n)], Level(n), "%d %s" % Point(n, 2.0))
    print(f"{Colour(n):>12} {Level(n):03d}", range(n), range(0, 9, n), slice(n), ..., int, np.float32, 2**70)
    print(collections.deque(items[:2]), collections.deque(items, n), collections.Counter([i % 3 for i in items]))
    table = collections.OrderedDict([(i, n) for i in items[:2]])
    print(table, table.keys(), {n: 1}.items(), {n: 1}.values(), collections.defaultdict(list, {n: [1]}))
    print(array.array("h", items[:2]), bytearray(n), np.linalg.slogdet(np.eye(n)), np.unique_counts([n]))
    print(np.dtype(float), [np.dtype(bool), np.dtype(">i2"), np.dtype("S3"), np.dtype("U3"), np.dtype("M8[s]")])
"""
    check_portable(tmp_path, CLASSES + source, [(1,), (2,)])


def test_arrays_of_other_dtypes(tmp_path):
    source = """
RECORD = np.dtype([("a", "i4"), ("b", "f8"), ("c", "U2")])
def f(n):
    whole = np.arange(n) ** 3 % 1009 - 300
    halves = (np.arange(n) * 61).astype(np.uint16).view(np.float16)
    records, times = np.zeros(n, RECORD), np.where(whole == -292, -(2**63), whole)
    records["a"], records["b"] = whole, whole / 8
    print([each for each in halves], [each for each in records[:2]])
    for each in (halves, (whole / 7).astype(np.float16), (whole / 8).astype(">f8"), records):
        print(each, repr(each), sep="\\n")
    texts = np.array(["it's", "é"])[whole % 2], np.array([b"ab", b""])[whole % 2]
    for each in (*texts, times.view("M8[m]"), times.view("m8[D]")):
        print(each, repr(each), sep="\\n")
"""
    check_portable(tmp_path, HEAD + source, [(0,), (1,), (25,), (1070,)])


def test_times_are_written_read_and_scaled(tmp_path):
    days = [
        "2024-02-29",
        "2023-02-29",
        "20241231",
        "2020-W53",
        "2021-W53-1",
        "2020W107",
        "2020W10",
        "0000-01-01",
        "2024-1-1",
    ]
    clocks = [
        "",
        "",
        "T10",
        " 23:59",
        "T235959",
        "T01:02:03.5",
        "T01:02:03,1234567",
        "T25",
        "T10:60",
        "T",
        "T10:2030",
    ]
    units = "Y M W D h m s ms us ns ps fs as 3h".split()
    source = f"""
def f(n):
    for step in range(60):
        span = datetime.timedelta(step * 4567 * n, step % 3 * 4321, step % 2 * 77)
        moment = datetime.datetime(1995, 12, 29) + span
        print(moment, [moment, moment.date(), span], moment.date(), span, span * 0.37, span / -2.0, moment.isoformat())
        print(f"{{moment:%a %A %b %B %c %d %f %G %H %I %j %m %M %p %S %u %U %V %w %W %x %X %y %Y%z%Z %%}}")
    for text in {[day + clock for day in days for clock in clocks[1:]]}:
{tried("print(datetime.date.fromisoformat(text))", "print(datetime.datetime.fromisoformat(text))", indent=" " * 8)}
{tried("print(datetime.timedelta(n) * 1e10)")}
    for count in [0, n, 123456789 * n, -(2**63)]:
        dates = {", ".join(f"np.datetime64(count, '{unit}')" for unit in units)}
        spans = {", ".join(f"np.timedelta64(count, '{unit}')" for unit in units)}
        print(*dates, dates, *spans, spans, f"{{dates[3]:>12}}", sep="\\n")
"""
    check_portable(tmp_path, CLASSES + source, [(1,), (-1,)])


def test_hashes_are_those_of_python_without_its_salt(tmp_path):
    values = (
        "0.1 * n",
        "-1e300",
        "np.float32(2.5)",
        "np.inf",
        "1.5j - n",
        "'a' * n",
        "'é€' * n",
        "'😀'",
        "b'12345678' * n",
    )
    values += (
        "frozenset([n, 7])",
        "range(n + 2)",
        "datetime.date(2024, 2, 1 + n)",
        "datetime.datetime(2024, 2, 1, n, 0, 0, 7)",
    )
    values += "datetime.timedelta(n, 5)", "Colour(1)", "Level(2)"
    source = f"{CLASSES}def f(n):\n    return {', '.join(f'hash({each})' for each in values)}\n"
    unsalted = os.environ | {"PYTHONHASHSEED": "0"}
    expected = subprocess.check_output([sys.executable, "-c", f"{source}print([f(0), f(3)])"], env=unsalted)
    assert results_in_node(tmp_path, source, [(0,), (3,)])[0] == ast.literal_eval(expected.decode())
