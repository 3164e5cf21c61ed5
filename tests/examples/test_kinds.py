import re
from pathlib import Path

import pytest

from tests.support.examples import EXAMPLES, Example, for_each

CHECKED = {
    kind
    for path in Path(__file__).parent.glob("*.py")
    for kind in re.findall(r'_(?:each|of)\("(\w+)"', path.read_text())
}


def test_every_example_is_of_a_kind_that_a_test_here_checks():
    assert [f"{one.file}:{one.line}" for one in EXAMPLES if one.kind not in CHECKED] == []


@pytest.mark.parametrize(
    ("language", "text"), [("json", "{}"), ("yaml", "resources: {}"), ("yaml", "{apiVersion: v1, kind: Secret}")]
)
def test_anything_else_is_of_no_kind(language, text):
    assert Example("page.md", 1, language, text).kind is None


@for_each("output")
def test_no_example_passes_for_output(example):
    starts = r"^(\$ |make |ansible-\w+ |kubectl |helm |lab/|\.venv/|apiVersion:|hami_\w+:|- name:)"
    assert not re.search(starts, example.text, re.MULTILINE), "mark the block as sh or yaml"
