"""An array's type has its dtype, its rank and what is known of its layout."""


def views(a):
    row, column, turned, element = a[0], a[:, 0], a.T, a[0, 0]
    return row, column, turned, element
    # given (float64[:, ::1])
    # >>> types
    # a: float64[:, ::1]
    # row: float64[::1]
    # column: float64[:]
    # turned: float64[::1, :]
    # element: float64
    # return: tuple[float64[::1], float64[:], float64[::1, :], float64]


def expressions(a):
    scaled, mask, totals = a * 0.5, a > 0, a.sum(0)
    return scaled[mask], totals
    # given (int16[:, ::1])
    # >>> types
    # a: int16[:, ::1]
    # scaled: float64[:, ::1]
    # mask: bool[:, ::1]
    # totals: int64[::1]
    # return: tuple[float64[::1], int64[::1]]
