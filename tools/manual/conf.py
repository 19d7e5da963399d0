"""Sphinx's settings for the manual. `build.py` gathers the pages."""

from pathlib import Path

from kernbox import __version__

project = "kernbox"
release = __version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.githubpages", "sphinx.ext.napoleon", "sphinx_copybutton"]

myst_heading_anchors = 3
# Dashes only. The quotes of a message must stay as they are printed.
smartquotes_action = "D"

# A name between single backticks in a docstring is a link if the reference has it, and code otherwise.
default_role = "py:obj"
autodoc_member_order = "bysource"
# The overloads are for type checkers. A docstring says more simply what a function takes.
autodoc_typehints = "none"
napoleon_use_ivar = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
pygments_dark_style = "github-dark"
html_search_scorer = str(Path(__file__).with_name("scorer.js"))
html_title = "kernbox"
html_copy_source = html_show_copyright = html_domain_indices = False
html_static_path = ["static"]
html_css_files = ["manual.css"]
copybutton_selector = "div:not(.highlight-output, .highlight-diff) > div.highlight > pre"
