"""`str`, `bytes` and `bytearray` against CPython."""

import pytest

import kernbox as kb
from support.compare import check_kernel
from support.source import doing, returning

PAIRS = [
    ("banana", "an"),
    ("", ""),
    ("aaa", "aa"),
    ("  Two words\tand\r\nLINES \n", " "),
    ("-042", "-042"),
    ("Grüß Σς ǆ\u2003٣", "ü"),
    ("\U0001f600a\0", "\0"),
    ("UP", "longer"),
]

SHARED = [
    "len(a), bool(a), a[1:], a[::-1], a[-3:9:2], [c for c in a]",
    "a[1], a[-1]",
    "a == b, a != b, a < b, a <= b, a > b, a >= b, b in a, min(a, b), a == 1",
    "a + b, a * 2, -1 * a",
    "a.find(b), a.rfind(b), a.find(b, 2, -1), a.count(b), a.count(b, 9)",
    "a.index(b), a.rindex(b)",
    "a.startswith(b), a.endswith((a[:1], b)), a.startswith(b, 1), a.removeprefix(b), a.removesuffix(b)",
    "a.split(), a.split(None, 1), a.rsplit(None, 1), a.splitlines(), a.splitlines(True)",
    "a.split(b), a.rsplit(b, 1), a.partition(b), a.rpartition(b)",
    "a.strip(), a.lstrip(b), a.rstrip(b), b.join([a, a, b]), a.replace(b, a), a.replace(b, a, 1)",
    "a.upper(), a.lower(), a.title(), a.capitalize(), a.swapcase()",
    "a.isalpha(), a.isdigit(), a.isalnum(), a.isspace(), a.isupper(), a.islower(), a.istitle(), a.isascii()",
    "a.ljust(8), a.rjust(8), a.center(9), a.center(8), a.zfill(6)",
    "str(a), repr(a), ascii(a), sorted(a)",
    "ord(b)",
]


@pytest.mark.parametrize("expression", SHARED)
@pytest.mark.parametrize("spell", [str, str.encode, lambda text: bytearray(text.encode())], ids=["str", "b", "array"])
def test_methods(expression, spell):
    function = returning(expression)
    for pair in PAIRS:
        check_kernel(function, *map(spell, pair))


@pytest.mark.parametrize(
    "statements",
    [
        "a[b] = 65 ;; a.append(b) ;; a.extend(a) ;; a += b'xy' ;; a.insert(1, 0)",
        "return a.pop(), a.pop(b), a.copy()",
        "a[1:3] = b'wxyz' ;; del a[::2] ;; a.reverse() ;; a *= 2",
        "a.remove(97) ;; c = bytes(a) ;; a.clear() ;; return c",
        "return bytearray(b), bytes([b]), b in a, a.hex(), bytes.fromhex(a.hex())",
        "return a.translate(bytes.maketrans(b'ab', b'ba')), a == b'a', b'%d %s' % (b, a)",
    ],
)
def test_bytearrays(statements):
    function = doing(statements)
    for data, number in [(b"abcde", 2), (b"a", 0), (b"", 300), (b"xyz", -1)]:
        check_kernel(function, bytearray(data), number)


def test_numbers_from_text():
    to_int, to_float, in_base = returning("int(a)", "a"), returning("float(a)", "a"), returning("int(a, b)")
    for text in ["0", "-17", "+5", " 1_000 ", "", "-", "1.5", "1e3", "nan", "-inf", "٣", "ff", str(2**63 - 1), "1\0"]:
        for spelled in (text, text.encode()):
            check_kernel(to_int, spelled)
            check_kernel(to_float, spelled)
        for base in (0, 16, 1):
            check_kernel(in_base, text[:8], base)
    with pytest.raises(OverflowError, match="64 bits"):
        kb.njit(to_int)(str(2**63))


def test_characters():
    function = returning("chr(a), ord(chr(a)), chr(a).isdecimal(), chr(a).casefold()", "a")
    for code in (0, 65, 0xDF, 0xD800, 0x10FFFF, 0x110000, -1):
        check_kernel(function, code)


def test_encodings():
    encode, decode = returning("a.encode(b)"), returning("a.decode(b)")
    for encoding in ("utf-8", "ascii", "latin-1", "UTF-16", "unknown"):
        for text in ("plain", "grüß", "\ud800"):
            check_kernel(encode, text, encoding)
        check_kernel(decode, b"a\xff", encoding)
    check_kernel(returning("a.encode(), bytes(a, 'utf-8').decode(), a.encode('ascii', 'replace')", "a"), "é")
    check_kernel(doing("try: ;;     return a.decode() ;; except UnicodeDecodeError: ;;     return '?'", "a"), b"\xff")


def test_text_that_was_extended_in_place_is_unchanged():
    def prefixes(n):
        text, kept = "", []
        for i in range(n):
            text += str(i)
            kept.append(text)
            kept.append(text + "!")
            text += text[:2]
        return kept

    check_kernel(prefixes, 30)


def test_literals_and_branches():
    def name(mode, n):
        label = "none"
        if mode == "sign":
            label = "negative" if n < 0 else "positive"
        elif mode in ("digit", "other"):
            label = "0123456789"[n] + "ab".upper()
        return label, ("x", "yz")[n & 1], ", ".join(("a", "b")), len("abc"), "b" in "abc", "a" < "b"

    for mode in ("sign", "digit", ""):
        check_kernel(name, mode, 3)


def test_long_bytes_are_lent():
    check_kernel(lambda data: (data.count(b"b"), data[-3:], {data: 1}[data]), b"ab" * 5000)


def test_mixing_str_and_bytes_is_refused():
    for expression in ("a + b", "a.find(b)", "a < b", "a - a"):
        with pytest.raises(kb.CompileError):
            kb.njit(returning(expression))("a", b"b")


def test_translation():
    function = returning("a.translate(str.maketrans('ACGT', 'TGCA', 'N')), a.translate(b)")
    for table in ({65: "<a>", 78: None}, {67: 0x3B1}):
        check_kernel(function, "GANTACA", table)


def test_text_in_signatures():
    name = kb.njit("unicode_type(unicode_type, CharSeq(3))")(lambda text, code: text if code else "none")
    assert (name("a", b"x"), name("a", b"")) == ("a", "none")
    assert kb.njit("unicode_type()")(lambda: "fixed")() == "fixed"
