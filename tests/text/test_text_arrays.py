"""Elements of `S` and `U` arrays, NumPy's text scalars and `frombuffer`."""

import numpy as np
import pytest

import kernbox as kb
from kernbox import types
from support.compare import assert_same, check_kernel
from support.source import doing, returning

WORDS = ["GATG", "", "CC", "a\0b", "sixsix"]


@pytest.mark.parametrize("dtype", ["S6", "U6", ">U7"])
@pytest.mark.parametrize(
    "statements",
    [
        "return a[0], a[-1], a[1], len(a[3]), a[0][1:], a[0] == a[2], a[2] < a[0], a[0].lower()",
        "a[1] = a[0] + a[0] ;; a[2] = 'x' ;; a[3] = b'yz' ;; a[4] = 12",
        "kept = a[0] ;; a[0] = a[2] ;; a[2] = kept",
        "return [word for word in a], {word: len(word) for word in a}, sorted(a)",
        "out = np.empty(len(a), a.dtype) ;; for i in range(len(a)): ;;     out[i] = a[i][::-1] ;; return out",
        "return a[::2].copy(), a == a[2], a != a[::-1]",
        "a[:2] = a[4]",
        "return np.sort(a), np.argsort(a), np.searchsorted(np.sort(a), a[0]), np.isin(a, a[:2])",
        "return np.unique(a[np.array([0, 2, 0])], return_counts=True)",
        "return isinstance(a[0], bytes), isinstance(a[0], np.bytes_), isinstance(a[0], np.str_), f'{a[0]}'",
    ],
)
def test_elements(statements, dtype):
    check_kernel(doing(statements, "a"), np.array(WORDS, dtype))


def test_numpys_scalars_mix_with_pythons():
    def mix(codes, plain):
        best = plain
        for code in codes:
            if code > best:
                best = code
        return best, codes[0] + plain, plain in codes[0], np.bytes_(plain), np.str_("é"), bytes(codes[0])

    for plain in (b"A", b"zz", np.bytes_(b"G")):
        check_kernel(mix, np.array(WORDS, "S6"), plain)


def test_new_text_arrays():
    check_kernel(doing("out = np.zeros(2, 'U3') ;; out[0] = a ;; return out, np.full(2, a, 'S2')", "a"), "abcd")


def test_ufuncs_over_text():
    for dtype, letter in (("S6", b"G"), ("U6", "G")):
        words = np.array(WORDS, dtype)
        count = kb.vectorize(lambda word, letter: word.count(letter))
        assert count(words, letter).tolist() == [2, 0, 0, 0, 0]
        assert count(words[:3, None], words[:3]).shape == (3, 3)


def test_a_ufunc_returns_text_of_a_declared_length():
    shout = kb.vectorize([types.CharSeq(5)(types.CharSeq(6))])(lambda word: word.upper() + b"!")
    assert_same(shout(np.array(WORDS[:3], "S6")), np.array([b"GATG!", b"!", b"CC!"]))
    label = kb.vectorize([types.UnicodeCharSeq(4)(types.int64)])(lambda n: "odd" if n % 2 else "even")
    assert_same(label(np.arange(2)), np.array(["even", "odd"]))
    words = np.array(["abc", "de"])
    kb.vectorize([types.UnicodeCharSeq(3)(types.UnicodeCharSeq(3))])(lambda word: word[1:])(words, out=words)
    assert words.tolist() == ["bc", "e"]
    with pytest.raises(kb.CompileError, match="CharSeq"):
        kb.vectorize(lambda word: word + word)(np.array(WORDS))


def test_gufuncs_over_text():
    @kb.guvectorize("(n)->(),()")
    def longest(words, word, length):
        best = words[0]
        for candidate in words:
            if len(candidate) > len(best):
                best = candidate
        word[0] = best
        length[0] = len(best)

    for dtype in ("S4", "U4"):
        words = np.array([["a", "bcd"], ["efgh", ""]], dtype)
        assert_same(longest(words), (np.array(["bcd", "efgh"], dtype), np.array([3, 4])))


def test_frombuffer():
    view = returning("np.frombuffer(a, np.uint16, b, 2).copy()")
    for data in (bytes(range(8)), bytes(range(7)), b"a", bytearray(range(8)), np.arange(4.0)):
        for count in (-1, 2, 50):
            check_kernel(view, data, count)
    store = doing("np.frombuffer(a, np.uint8)[0] = 7", "a")
    check_kernel(store, bytearray(2))
    check_kernel(store, bytes(2))
    check_kernel(returning("np.frombuffer(a, dtype=np.uint8), np.frombuffer(a, 'S2')", "a"), b"abcd")
    check_kernel(returning("a.tobytes(), bytes(a)", "a"), np.arange(6, dtype=np.int16)[::2])


def test_an_invalid_code_point_is_not_handed_to_python():
    with pytest.raises(UnicodeDecodeError, match="not in range"):
        kb.njit(lambda data: np.frombuffer(data, "U1")[0])(b"\xff" * 4)


def test_an_array_from_a_list_of_text():
    check_kernel(returning("np.array(a.split(), dtype='U3')", "a"), "one three")
    for expression in ("np.array(a.split())", "np.array([(word, word) for word in a.split()])"):
        with pytest.raises(kb.CompileError, match="length of this text"):
            kb.njit(returning(expression, "a"))("one three")


def test_an_array_of_text_that_may_be_longer_is_refused():
    with pytest.raises(kb.CompileError, match="length of this text"):
        kb.njit(returning("a + a", "a"))(np.array(["a"]))


def test_text_passes_through_unchanged():
    for value in (np.array([b"id"], "S9")[0], b"ends in\0", np.str_("naïve"), "naïve"):
        check_kernel(lambda value: value, value)


def test_an_element_of_a_bytes_array_has_the_operations_of_bytes():
    def parts(code):
        return len(code), code[-1], code[:2], code.endswith(b"7"), b"-" in code, b"<" + code.lower()

    for code in (b"KL-7", np.array([b"QF12"], "S10")[0]):
        check_kernel(parts, code)


def test_a_ufunc_takes_bytes_of_any_width():
    dashes = kb.vectorize(lambda code: code.count(b"-"))
    for codes in ([b"a-b", b"", b"--"], [b"-" * 12]):
        assert dashes(np.array(codes)).tolist() == [code.count(b"-") for code in codes]
