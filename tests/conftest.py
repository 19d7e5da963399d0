"""Settings shared by every test: `support` is importable, and the compiler verifies its IR after each pass."""

import os
import signal
import sys
from pathlib import Path

os.environ["KERNBOX_VERIFY"] = "1"
# A shell starts a background job with SIGINT ignored, and the tests of Ctrl-C would then wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.path.insert(0, str(Path(__file__).parent))

import pytest  # noqa: E402

pytest.register_assert_rewrite("support")
