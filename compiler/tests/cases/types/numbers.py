"""Python's numbers adapt to NumPy's, and NumPy's promote as in NumPy 2."""


def quotients(n):
    half, floor = n / 2, n // 2
    return half > floor
    # given (int)
    # >>> types
    # n: int
    # half: float
    # floor: int
    # return: bool
    # given (float32)
    # >>> types
    # n: float32
    # half: float32
    # floor: float32
    # return: bool_


def sum_of_two(a, b):
    return a + b
    # given (int8, uint8)
    # >>> types
    # a: int8
    # b: uint8
    # return: int16
    # given (int64, uint64)
    # >>> types
    # a: int64
    # b: uint64
    # return: float64
    # given (float32, complex)
    # >>> types
    # a: float32
    # b: complex
    # return: complex64
    # given (bool, bool)
    # >>> types
    # a: bool
    # b: bool
    # return: int
