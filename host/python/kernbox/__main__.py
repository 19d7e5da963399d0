"""`python -m kernbox` is the `kernbox` command."""

import sys

from kernbox.cli import main

if __name__ == "__main__":
    sys.exit(main())
