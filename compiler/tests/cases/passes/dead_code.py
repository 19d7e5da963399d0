"""What has no effect and is not needed goes."""


def unused_choice(a):
    if a[0] > 0:
        _ = a[0] ** 0.5
    return 0
    # given (float64[::1])
    # >>> ir after simplify: load if
    # nothing


def endless():
    while True:
        pass
    # given ()
    # >>> ir: loop
    # loop


def fill(a, n):
    """Its first level is inlined, and stores nothing."""
    if n:
        return fill(a, n - 1)
    a[0] = 1.0
    return 0


def unused_result(a):
    fill(a, 5)
    # given (float64[::1])
    # >>> ir after simplify: call
    # call fill
    # function fill
    #   if
    #     call fill
