"""Elements of `S` and `U` arrays are ordinary arguments."""

import numpy as np

import kernbox as kb
from support.compare import check_kernel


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
