import re

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.doctor.catalogue import catalogue, known_error_in
from ansible_collections.hami.gpu.plugins.plugin_utils.doctor.page import COMMAND, page
from ansible_collections.hami.gpu.plugins.plugin_utils.doctor.parts import Part
from ansible_collections.hami.gpu.plugins.plugin_utils.paths import ROOT
from tests.support.faults import FAULTS

KINDS = catalogue().values()


def test_the_troubleshooting_page_is_current():
    assert (ROOT / "docs/troubleshooting.md").read_text() == page(), f"Run: {COMMAND}"


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind.texts], ids=lambda kind: kind.id)
def test_each_error_text_leads_to_the_finding_that_the_page_gives(kind):
    lines = [(f"E0102 main.go:1] {text}: more", Part[part.upper()]) for text in kind.texts for part in kind.parts]
    assert {known_error_in(line, part, kind.is_pull)[0].id for line, part in lines} == {kind.id}


def test_a_finding_follows_only_what_comes_before_it():
    earlier = set()
    for kind in KINDS:
        earlier |= {kind.layer, kind.id}
        assert set(kind.follows) <= earlier, kind.id


def test_every_kind_has_a_case_that_fires_it():
    assert FAULTS.keys() == catalogue().keys()


def test_every_finding_of_preflight_is_in_the_catalogue():
    paths = [path for folder in ("checks", "npu") for path in ROOT.glob(f"plugins/plugin_utils/{folder}/*.py")]
    sources = "".join(path.read_text() for path in paths)
    named = set(re.findall(r'(?:Finding\(\s*|yield |kind = )"([a-z]+(?:-[a-z]+)+)"', sources))
    # These two stop any playbook before it looks at the cluster.
    assert named - catalogue().keys() == {"variable-misplaced", "variable-unknown"}
