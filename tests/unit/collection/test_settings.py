import pytest
import yaml

from ansible_collections.hami.gpu.plugins.plugin_utils.checks.variables import (
    check_host_variables,
    check_namespace_name,
)
from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from ansible_collections.hami.gpu.plugins.plugin_utils.paths import ROOT
from ansible_collections.hami.gpu.plugins.plugin_utils.settings import declared_variables, read_settings


def test_each_declared_variable_is_documented():
    manual = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    assert [name for name in declared_variables() if f"`{name}`" not in manual] == []


def test_text_from_the_command_line_is_converted():
    settings = read_settings({"hami_timeout": "60", "hami_smoke_nodes": "a,b", "hami_smoke_core_limit": "no"})
    assert (settings.timeout, settings.smoke_nodes, settings.smoke_core_limit) == (60, ["a", "b"], False)


def test_a_key_with_nothing_after_it_means_the_default():
    names = ("hami_values", "hami_timeout", "hami_simulate", "hami_smoke_nodes", "hami_report_dir", "hami_context")
    assert read_settings(dict.fromkeys(names)) == read_settings({})
    assert read_settings({"hami_toolkit_repository": None}).everything["toolkit_repository"] == ""


def test_white_space_around_text_and_entries_is_dropped():
    settings = read_settings({"hami_image": "[fd00::1]:5000/a/b:1@sha256:ab\n", "hami_smoke_nodes": "a, b,"})
    assert (settings.image, settings.smoke_nodes) == ("[fd00::1]:5000/a/b:1@sha256:ab", ["a", "b"])


def test_values_can_be_json_text_as_an_ini_inventory_leaves_it():
    assert read_settings({"hami_values": '{"a": {"b": true}}'}).values == {"a": {"b": True}}


@pytest.mark.parametrize("name", ["", "GPU Sharing", "a/b", "hami-system # ours"])
def test_a_bad_namespace_is_refused(name):
    assert [finding.id for finding in check_namespace_name(name)] == ["namespace-invalid"]


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"hami_namspace": "x"}, "hami_namspace is not a variable.*Did you mean hami_namespace"),
        ({"HAMI_namespace": "x"}, "Did you mean hami_namespace"),
        ({"hami_zzz": "x"}, "use one of .*hami_context"),
        ({"hami_timeout": "soon"}, "hami_timeout"),
        ({"hami_values": ["a"]}, "hami_values"),
        ({"hami_values": "values.yaml"}, "hami_values is text.*from_yaml"),
        ({"hami_timeout": "-5"}, "hami_timeout is -5"),
        ({"hami_image": "https://registry.example.com/a"}, "hami_image is .*no scheme"),
        ({"hami_kube_scheduler_image": "mirror/kube-scheduler # ours"}, "hami_kube_scheduler_image is"),
        ({"hami_rollout_nodes": ""}, "hami_rollout_nodes is .*Name something"),
    ],
)
def test_bad_variables_are_named(variables, message):
    with pytest.raises(SiteError, match=message):
        read_settings(variables)


def test_variables_that_only_a_gpu_node_has_are_reported():
    on_host = {"hami_namespace": "same", "hami_timeout": 5, "hami_valeus": {}}
    findings = check_host_variables("gpu-1", on_host, {"hami_namespace": "same"})
    assert [finding.id for finding in findings] == ["variable-misplaced", "variable-unknown"]


@pytest.mark.parametrize("path", sorted(ROOT.glob("inventory/*.yml")), ids=lambda path: path.name)
def test_the_sample_inventories_are_valid(path):
    variables = yaml.safe_load(path.read_text())["all"]["vars"]
    assert read_settings(variables).values == variables.get("hami_values", {})
