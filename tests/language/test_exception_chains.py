"""An exception leaves a kernel with the cause and the context that Python gives it."""

import pytest

import kernbox as kb
from support.source import define, doing


def chain(error):
    if error is None:
        return None
    links = chain(error.__cause__), chain(error.__context__), error.__suppress_context__
    return type(error), error.args, *links, error.__cause__ is error.__context__


def raised(function, *arguments):
    with pytest.raises(Exception) as caught:  # noqa: PT011
        function(*arguments)
    return chain(caught.value)


HANDLERS = [
    "except KeyError: raise ValueError('second', a)",
    "except KeyError as error: raise ValueError('second') from error",
    "except KeyError: raise ValueError('second') from None",
    "except KeyError: raise ValueError('second') from TypeError('other', a)",
    "except KeyError: raise ValueError from TypeError",
    "except KeyError as error: raise ValueError('second') from (TypeError(a) if a else None)",
    "except KeyError: raise",
    "except KeyError as error: raise error",
    "except KeyError: raise KeyError('first', a)",
    "except KeyError: return 1 // (a - a)",
    "except KeyError: pass ;; raise ValueError('later')",
    "except KeyError as error:\n    try: raise ValueError\n    finally: raise error",
    "finally: raise ValueError('second')",
    "except KeyError: raise ValueError('second') ;; finally: raise TypeError('third')",
]


@pytest.mark.parametrize("handler", HANDLERS)
def test_chains(handler):
    function = doing(f"try: raise KeyError('first', a) ;; {handler}", "a")
    for a in (0, 5):
        assert raised(kb.njit(function), a) == raised(function, a)


def test_the_context_is_whichever_exception_was_raised():
    function = doing(
        """
        try:
            if a:
                raise KeyError(a)
            raise IndexError("none")
        except LookupError:
            raise ValueError("bad")
        """,
        "a",
    )
    for a in (0, 5):
        assert raised(kb.njit(function), a) == raised(function, a)


@pytest.mark.parametrize("statement", ["raise ValueError(a)", "raise"])
def test_an_exception_that_the_caller_is_handling(statement):
    def while_handling(function):
        try:
            raise KeyError("outer")
        except KeyError:
            function(3)

    function = doing(statement, "a")
    assert raised(while_handling, kb.njit(function)) == raised(while_handling, function)
    assert raised(kb.njit(function), 3) == raised(function, 3)


def test_a_helper_raises_again_what_its_caller_handles():
    function = define("def again(): raise\ndef kernel(a):\n    try: raise KeyError(a)\n    except KeyError: again()\n")
    assert raised(kb.njit(function), 3) == raised(function, 3)


GENERATOR = """
def numbers(log):
    try:
        yield 1
        yield 2
    {clause}:
        log[0] += 1

def kernel(log):
    {start}
        break
    return log[0]
"""


def test_a_generator_that_nothing_holds_is_closed_when_its_loop_is_left():
    function = define(GENERATOR.format(clause="finally", start="for _ in numbers(log):"))
    assert kb.njit(function)([0]) == function([0]) == 1


@pytest.mark.parametrize(
    ("clause", "start"),
    [("finally", "held = numbers(log)\n    for _ in held:"), ("except BaseException", "for _ in numbers(log):")],
)
def test_a_kernel_gives_up_where_it_would_close_a_generator_differently(clause, start):
    with pytest.raises(NotImplementedError, match="unfinished"):
        kb.njit(define(GENERATOR.format(clause=clause, start=start)))([0])


def test_a_generator_expression_closes_the_generator_within_it():
    function = define(GENERATOR.format(clause="finally", start="while any(v == 1 for v in numbers(log)):"))
    assert kb.njit(function)([0]) == function([0]) == 1


def test_a_cause_may_lead_back_to_what_is_raised_again():
    @kb.njit
    def circular(k):
        try:
            raise ValueError(0)
        except ValueError as first:
            try:
                raise KeyError(k) from first
            except KeyError:
                raise first from None

    with pytest.raises(ValueError, match="0") as raised:
        circular(5)
    assert raised.value.__context__.__cause__ is raised.value


def test_a_shared_generator_that_raises_in_a_handler_has_its_context():
    def failing():
        yield 1
        raise KeyError(2)

    @kb.njit
    def resume(n):
        items = failing()
        next(items)
        try:
            raise ValueError(n)
        finally:
            next(items)

    with pytest.raises(KeyError) as raised:
        resume(5)
    assert repr(raised.value.__context__) == "ValueError(5)"


def test_the_cause_is_the_one_that_is_named_among_equal_exceptions():
    @kb.njit
    def divide(n):
        try:
            1 // n
        except ZeroDivisionError as first:
            try:
                2 // n
            except ZeroDivisionError as second:  # noqa: F841
                raise ValueError from first

    with pytest.raises(ValueError, match=r"^$") as raised:
        divide(0)
    assert raised.value.__cause__.__context__ is None
    assert raised.value.__context__.__context__ is not None


def test_a_cause_has_the_chain_that_it_was_given_last():
    @kb.njit
    def divide(n):
        try:
            1 // n
        except ZeroDivisionError as first:
            try:
                raise first from KeyError(12)
            except ZeroDivisionError:
                raise ValueError(n) from first

    with pytest.raises(ValueError, match="0") as raised:
        divide(0)
    assert repr(raised.value.__cause__.__cause__) == "KeyError(12)"


def wrapping(n):
    if n == 0:
        raise KeyError(n)
    try:
        wrapping(n - 1)
    except KeyError as error:
        raise ValueError(n) from error
    except ValueError:
        raise KeyError(n) from None


def failing_twice(n):
    yield n
    try:
        try:
            raise KeyError(n) from IndexError(1)
        except KeyError:
            raise ValueError(n)  # noqa: B904
    except ValueError as error:
        raise TypeError(n) from error


@pytest.mark.parametrize("depth", range(4))
def test_a_chain_leaves_a_recursion(depth):
    assert raised(kb.njit(wrapping), depth) == raised(wrapping, depth)


def test_a_chain_that_is_too_long_to_keep_says_so_where_it_ends():
    with pytest.raises(ValueError, match="21") as caught:
        kb.njit(wrapping)(21)
    links = [caught.value]
    while links[-1].__context__:
        links.append(links[-1].__context__)
    assert [link.args for link in links[:-1]] == [(21 - place,) for place in range(len(links) - 1)]
    assert type(links[-1]) is NotImplementedError and "recursion" in str(links[-1])


def test_a_chain_from_a_recursion_ends_with_what_its_caller_handles():
    def nested(n):
        try:
            raise IndexError(n)
        finally:
            wrapping(n)

    assert raised(kb.njit(nested), 2) == raised(nested, 2)


def test_a_chain_leaves_a_shared_generator():
    def resume(n):
        items = failing_twice(n)
        next(items)
        try:
            next(items)
        except TypeError as error:
            raise OSError from error

    kept = raised(kb.njit(resume), 3)
    expected = raised(resume, 3)
    # The cause of the third link is beyond those that are kept.
    assert kept[2][3][3][:2] == expected[2][3][3][:2] == (KeyError, (3,))
    assert kept[2][3][3][2][0] is NotImplementedError and kept[2][-1] is expected[2][-1] is True


def test_an_exception_cannot_get_another_cause_and_be_caught_within_its_own_handler():
    def twice(n):
        try:
            raise KeyError(n) from IndexError(3)
        except KeyError as error:
            try:
                raise error from None
            except LookupError:
                pass
            raise

    with pytest.raises(kb.CompileError, match="within its own handler"):
        kb.njit(twice)(1)
