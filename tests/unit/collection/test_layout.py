import ast
from pathlib import Path

import pytest
import yaml

from ansible_collections.hami.gpu.plugins.plugin_utils.paths import CHART, ROOT


@pytest.mark.parametrize("name", ["galaxy.yml", "meta", "plugins", "roles", "playbooks", "runtime"])
def test_the_collection_folder_links_to_the_root(name):
    """`ansible-galaxy collection install --force .` in the checkout replaces the links with a copy that goes stale."""
    assert (ROOT / "collections/ansible_collections/hami/gpu" / name).readlink() == Path("../../../..", name)


def test_the_chart_has_the_collections_version():
    chart, galaxy = (yaml.safe_load(path.read_text()) for path in (CHART / "Chart.yaml", ROOT / "galaxy.yml"))
    assert chart["version"] == chart["appVersion"] == galaxy["version"]


@pytest.mark.parametrize("path", sorted(ROOT.glob("plugins/module*/*.py")), ids=lambda path: path.name)
def test_code_for_nodes_is_python_39_with_lazy_annotations(path):
    tree = ast.parse(path.read_text(), feature_version=(3, 9))
    assert "__future__" in [statement.module for statement in tree.body if isinstance(statement, ast.ImportFrom)]
