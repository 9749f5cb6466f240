"""The examples in the manual's `pycon` blocks print what they show."""

import doctest
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", ["python.md", "agents.md", "designing.md"])
def test_the_examples_print_what_they_show(name, monkeypatch):
    page = ROOT / "docs" / name
    monkeypatch.chdir(ROOT)
    # A closing fence would be taken for more output.
    text = page.read_text().replace("```\n", "\n")
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    failed, tried = doctest.DocTestRunner().run(examples)
    assert (failed, tried > 10) == (0, True)
