import re
import subprocess
import sys
from functools import cache

import pytest
import yaml

from ansible_collections.hami.gpu.plugins.plugin_utils.paths import CHART, ROOT
from tests.support.examples import PAGES

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def test_the_reference_is_current():
    assert (ROOT / "docs/reference.md").read_text() == subprocess.check_output(
        [sys.executable, ROOT / "scripts/reference.py"], text=True
    ), "run make docs"


def test_the_readme_leads_to_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name}" not in PAGES[0].read_text()] == []


@each_page
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles], name


@cache
def words_of_the_product():
    paths = (path for folder in ("plugins", "roles", "runtime") for path in (ROOT / folder).rglob("*.*"))
    return "".join(path.read_text() for path in paths if path.suffix in (".py", ".yml", ".yaml", ".tpl"))


@each_page
def test_our_variables_metrics_and_annotations_exist(page):
    """The page about HAMi also names those that only it has."""
    names = set(re.findall(r"\bhami_[a-z_]+[a-z]\b|\bhami\.io/[a-z-]+[a-z]", page.read_text()))
    assert page.name == "from-hami.md" or {name for name in names if name not in words_of_the_product()} == set()


@each_page
def test_playbooks_targets_and_files_exist(page):
    text = page.read_text()
    ours = {path.stem for pattern in ("playbooks/*", "roles/*", "plugins/modules/*") for path in ROOT.glob(pattern)}
    assert set(re.findall(r"(?<!\.)hami\.gpu\.([a-z_]+)", text)) <= ours
    assert set(re.findall(r"`make ([a-z-]+)", text)) <= set(
        re.findall(r"\n([a-z-]+):", (ROOT / "Makefile").read_text())
    )
    paths = re.findall(r"`((?:benchmarks|lab|plugins|roles|runtime|scripts|tests)/[\w./-]*)`", text)
    assert [path for path in paths if not (ROOT / path).exists()] == []


@each_page
def test_helm_values_exist(page):
    values = yaml.safe_load((CHART / "values.yaml").read_bytes())

    def exists(dotted):
        table = values
        return all(key in table and ((table := table[key]) or True) for key in dotted.split("."))

    named = re.findall(r"`((?:scheduler|devicePlugin|mockDevicePlugin|devices)(?:\.\w+)+)`", page.read_text())
    refused = {"devicePlugin.enabled", "devicePlugin.monitor", "scheduler.nodeLabelSelector", "scheduler.patch"}
    assert {name for name in named if not exists(name)} <= refused
