"""A kernel never runs code that its user has since changed."""

import subprocess
import sys

MAIN = """\
import kernbox as kb
import units

@kb.njit(cache=True)
def area(side):
    return units.to_metres(side) ** 2

print(area(3))
"""
UNITS = """\
import kernbox as kb
SCALE = {scale}

@kb.njit(cache=True)
def to_metres(length):
    return length {operator} SCALE
"""


def test_a_cached_kernel_sees_edits_to_a_callee_in_another_file(tmp_path):
    (tmp_path / "main.py").write_text(MAIN)
    for scale, operator, expected in [(2, "*", 36), (2, "+", 25), (4, "+", 49)]:
        (tmp_path / "units.py").write_text(UNITS.format(scale=scale, operator=operator))
        assert int(subprocess.check_output([sys.executable, "-B", "main.py"], cwd=tmp_path)) == expected
