"""The tables in the library are the ones that their script derives."""

import runpy
from pathlib import Path

GENERATOR = Path(__file__).resolve().parents[2] / "tools/generate_math_tables.py"


def test_tables_are_up_to_date():
    generator = runpy.run_path(str(GENERATOR))
    derived = {topic.__name__: generator["module_text"](topic) for topic in generator["TOPICS"]}
    assert {path.stem: path.read_text() for path in generator["DESTINATION"].glob("[a-z]*.py")} == derived
