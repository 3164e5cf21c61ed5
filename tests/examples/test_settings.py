"""Inventories, variables and Helm values."""

import json

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from ansible_collections.hami.gpu.plugins.plugin_utils.settings import ours
from tests.support.examples import for_each
from tests.support.programs import run
from tests.support.variables import check_variables


@for_each("values")
def test_the_chart_takes_the_values(example):
    check_variables({"hami_values": example.data})


@for_each("variables")
def test_the_playbooks_take_the_variables(example):
    check_variables(example.data)


@for_each("inventory")
def test_ansible_reads_the_inventory_and_gives_the_controller_its_variables(example, tmp_path):
    (path := tmp_path / "inventory.yml").write_text(example.text)
    read = run("ansible-inventory", "-i", path, "--list", "--export", ANSIBLE_INVENTORY_UNPARSED_FAILED=1)
    groups = json.loads(read)
    assert set(groups["all"]["children"]) <= {"ungrouped", "gpu_nodes", "npu_nodes"}
    assert not [name for group, entry in groups.items() if group != "all" for name in ours(entry.get("vars", {}))]
    check_variables(groups["all"]["vars"])


@pytest.mark.parametrize(
    "variables",
    [
        {"hami_valeus": {}},
        {"hami_values": {"devicePlugin": {"deviceSplitcount": 4}}},
        {"hami_values": {"devicePlugin": {"nodeConfiguration": {"config": '{"nodeconfig": [{"nmae": "a"}]}'}}}},
        {"hami_rollout_until": "tomorrow"},
        {"hami_report_sizes": [{"gpumemory": 1}]},
        {"hami_simulate_cards": ["T5"]},
    ],
    ids=str,
)
def test_a_wrong_example_would_fail(variables):
    with pytest.raises((SiteError, ValueError)):
        check_variables(variables)
