"""The server's side of the playground. The page is built from `playground/` at the root of the repository."""

from pathlib import Path

__all__ = ["PAGE", "app", "guard"]

PAGE = Path(__file__).with_name("page")
