"""The tables in the library are the ones that their script derives."""

import runpy
from pathlib import Path

GENERATOR = Path(__file__).resolve().parents[2] / "tools/generate_math_tables.py"


def test_tables_are_up_to_date():
    generator = runpy.run_path(str(GENERATOR))
    for topic in generator["TOPICS"]:
        assert (generator["DESTINATION"] / f"{topic.__name__}.py").read_text() == generator["module_text"](topic)
