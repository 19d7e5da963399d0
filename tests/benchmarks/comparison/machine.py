"""What the figures were measured on."""

import platform
import re
from pathlib import Path


def processor():
    text = Path("/proc/cpuinfo").read_text()
    model = re.search(r"^model name\s*: (.*)", text, re.MULTILINE)
    widths = (("avx512f", " with AVX-512"), ("avx2", " with AVX2"))
    return (model[1] if model else platform.machine()) + next((name for flag, name in widths if flag in text), "")
