"""The proleptic Gregorian calendar, in months and days from the start of 1970.

The arithmetic counts years from 1 March, which puts each leap day last. From March on, every five months have 153 days.
"""

from ..primitives import Scalar

# 1 March of the year 0, which begins a cycle of 400 years.
MONTHS_TO_EPOCH = 1970 * 12 - 2
DAYS_TO_EPOCH = 719468
DAYS_IN_CYCLE = 146097


def first_day(month: Scalar) -> Scalar:
    """The day on which a month begins."""
    year, month = divmod(month + MONTHS_TO_EPOCH, 12)
    return year * 365 + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 - DAYS_TO_EPOCH


def month_of(day: Scalar) -> Scalar:
    """The month in which a day falls."""
    cycle, day = divmod(day + DAYS_TO_EPOCH, DAYS_IN_CYCLE)
    # Counting in quarters of a day makes centuries, and then years, all the same length.
    century, quarters = divmod(4 * day + 3, DAYS_IN_CYCLE)
    year, quarters = divmod(quarters | 3, 1461)
    return (cycle * 400 + century * 100 + year) * 12 + (5 * (quarters >> 2) + 2) // 153 - MONTHS_TO_EPOCH
