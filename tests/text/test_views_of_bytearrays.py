"""A bytearray cannot be resized while an array over it exists."""

import pytest

import kernbox as kb
from support.compare import check_kernel
from support.source import doing

VIEW = "np.frombuffer(b, np.uint8)"


@pytest.mark.parametrize(
    "change",
    [
        "b.extend(bytes(n))",
        "b[:1] = bytes(1 + n)",
        "del b[:n]",
        "b *= 1 + n",
        "n and b.clear()",
        "n and b.insert(0, 1)",
    ],
)
def test_only_a_change_of_length_raises(change):
    function = doing(f"v = {VIEW}[1:] ;; {change} ;; return v.sum()", "b, n")
    for n in (0, 1):
        check_kernel(function, bytearray(b"abc"), n)


@pytest.mark.parametrize(
    "statements",
    [
        f"total = {VIEW}.sum() ;; b.append(n) ;; return total",
        f"v = {VIEW} ;; v = v.copy() if n else v ;; b.append(1)",
        f"v = ({VIEW}, 1) if n else None ;; try: b.pop() ;; except BufferError: return b[0]",
        f"for i in range(n + 1): ;;     b.append(i) ;;     v = {VIEW}",
        f"for i in range(n + 1): ;;     b.append(i) ;;     v = {VIEW} ;;     del v",
        f"for byte in {VIEW}[:n]: b.append(byte)",
        f"k = [] ;; for i in range(2): ;;     b = bytearray() ;;     b.append(n) ;;     k.append({VIEW}) ;; return k",
        f"for i in range(2): ;;     b.append(n) ;;     yield {VIEW}.sum()",
    ],
)
def test_it_can_be_resized_once_the_array_has_gone(statements):
    function = doing(statements, "b, n")
    for n in (0, 1):
        check_kernel(function, bytearray(b"abc"), n)


def test_a_view_that_a_container_may_hold_is_not_guessed_at():
    function = doing(f"kept = [{VIEW}] ;; kept.clear() ;; try: b.append(1) ;; except BufferError: pass", "b")
    with pytest.raises(BufferError, match="cannot tell"):
        kb.njit(function)(bytearray(b"abc"))


def test_viewing_one_is_no_change_to_it():
    function = doing(f"out = bytearray() ;; out.append([{VIEW}][0][1]) ;; return out", "b")
    assert kb.Sandbox().compile(function)(bytearray(b"abc")) == b"b"
