"""The examples in the manual's `pycon` blocks print what they show."""

import doctest
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [page for page in sorted(ROOT.glob("docs/*.md")) if ">>> " in page.read_text()]


def test_the_pages_about_python_have_examples():
    assert {"python.md", "agents.md", "designing.md"} <= {page.name for page in PAGES}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_print_what_they_show(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    # A closing fence would be taken for more output.
    text = page.read_text().replace("```\n", "\n")
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    failed, tried = doctest.DocTestRunner().run(examples)
    assert (failed, tried) == (0, text.count(">>> "))
