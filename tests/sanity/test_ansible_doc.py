import json
import re

import pytest
import yaml

from ansible_collections.hami.gpu.plugins.plugin_utils.settings import declared_variables
from tests.support.programs import ROOT, run

ROLES = {f"hami.gpu.{path.name}": path for path in ROOT.glob("roles/*")}
MODULES = {f"hami.gpu.{path.stem}" for kind in ("modules", "action") for path in ROOT.glob(f"plugins/{kind}/*.py")}


@pytest.fixture(scope="module")
def ansible_doc(collections):
    def show(*arguments):
        return run("ansible-doc", *arguments, cwd=collections, ANSIBLE_COLLECTIONS_PATH=collections, PAGER="cat")

    return show


@pytest.fixture(scope="module")
def roles(ansible_doc):
    return json.loads(ansible_doc("--json", "--type=role", *ROLES))


@pytest.mark.parametrize(("kind", "names"), [("module", MODULES), ("role", ROLES)])
def test_everything_is_listed(ansible_doc, kind, names):
    assert json.loads(ansible_doc("--json", "--list", f"--type={kind}", "hami.gpu")).keys() == set(names)


def test_there_is_no_other_kind_of_plugin_to_show():
    kinds = {path.parent.name for path in ROOT.glob("plugins/*/*.py")}
    assert kinds == {"action", "doc_fragments", "module_utils", "modules", "plugin_utils"}


def test_each_module_is_shown_with_its_options(ansible_doc):
    text = ansible_doc(*MODULES)
    for name, module in json.loads(ansible_doc("--json", *MODULES)).items():
        assert f"> MODULE {name} " in text
        assert name.endswith(f".{module['doc']['module']}")
        assert module["doc"]["short_description"] and module["doc"]["description"], name
        assert all(option["description"] for option in module["doc"].get("options", {}).values()), name


def test_each_variable_is_shown_with_its_meaning(ansible_doc):
    text = ansible_doc("--type=role", *ROLES)
    assert set(re.findall(r"^\W*(hami_\w+)  +\w", text, re.MULTILINE)) == declared_variables().keys()


def test_each_way_into_a_role_is_shown(roles):
    def entered(tree):
        if isinstance(tree, dict) and "tasks_from" in tree:
            yield tree["name"], tree["tasks_from"].removesuffix(".yml")
        for branch in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
            yield from entered(branch)

    files = [*ROOT.glob("playbooks/**/*.yml"), *ROOT.glob("roles/*/tasks/*.yml")]
    used = {*entered([yaml.safe_load(path.read_bytes()) for path in files]), *((name, "main") for name in ROLES)}
    shown = {
        (name, entry)
        for name, role in roles.items()
        for entry, spec in role["entry_points"].items()
        if spec["short_description"] and (ROLES[name] / f"tasks/{entry}.yml").exists()
    }
    assert used == shown
