import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.paths import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_reference_is_current():
    assert (ROOT / "docs/reference.md").read_text() == subprocess.check_output(
        [sys.executable, ROOT / "scripts/reference.py"], text=True
    ), "run make docs"


def test_the_readme_leads_to_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name}" not in PAGES[0].read_text()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles], name


@pytest.mark.parametrize(("kind", "pattern"), [("module", "plugins/modules/*.py"), ("role", "roles/*")])
def test_ansible_doc_shows_everything(kind, pattern):
    names = [f"hami.gpu.{path.stem}" for path in ROOT.glob(pattern)]
    command = [Path(sys.executable).with_name("ansible-doc"), "--json", "--type", kind, *names]
    environment = os.environ | {"ANSIBLE_CONFIG": str(ROOT / "ansible.cfg")}
    done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    assert sorted(json.loads(done.stdout)) == sorted(names)
