"""Where paths meet, a variable gets one type that holds all its values."""


def widened_in_a_loop(a):
    total = 0
    for value in a:
        total += value
    return total
    # given (float32[::1])
    # >>> types
    # a: float32[::1]
    # total: int
    # value: float32
    # total: float32
    # return: int | float32


def found_or_not(a):
    for i in range(len(a)):
        if a[i] < 0:
            return i
    # given (float64[::1])
    # >>> types
    # a: float64[::1]
    # i: int
    # return: int | None


def filled_later(a):
    seen, order = {}, []
    for i in range(len(a)):
        seen[a[i]] = i
        order.append((i, a[i]))
    return seen, order
    # given (int32[::1])
    # >>> types
    # a: int32[::1]
    # seen: dict[int32, int]
    # order: list[tuple[int, int32]]
    # i: int
    # return: tuple[dict[int32, int], list[tuple[int, int32]]]


def only_one_side_is_compiled(a):
    if isinstance(a, float):
        return a
    return a[0]
    # given (float)
    # >>> types
    # a: float
    # return: float
    # given (int64[::1])
    # >>> types
    # a: int64[::1]
    # return: int64
