"""In a loop, a test for overflow is a branch and not a part of a flag."""


def hailstones(n):
    while n != 1:
        n = 3 * n + 1 if n % 2 else n >> 1
    return n
    # given (int)
    # >>> ir before branch-on-overflow: and rarely
    # loop
    #   and
    #   rarely
    #   and
    # >>> ir after branch-on-overflow: and rarely
    # loop
    #   rarely
    #   and
