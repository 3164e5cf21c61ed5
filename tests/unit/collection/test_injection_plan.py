import json
from dataclasses import replace

import pytest

from ansible_collections.hami.gpu.plugins.module_utils.toolkit import (
    ACCEPTS_MOUNTS,
    ACCEPTS_VARIABLE,
    pods_using_the_variable,
    read_settings,
)
from ansible_collections.hami.gpu.plugins.plugin_utils.checks.injection import check_injection
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.injection import ToolkitEdit, plan_injection
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.site import plan_site
from ansible_collections.hami.gpu.plugins.plugin_utils.site.hosts import Toolkit
from tests.support.hosts import HOST
from tests.support.site import LABELLED, REGISTRY, RELEASE, SOURCES, plugin_values, survey

PATH = "/etc/nvidia-container-runtime/config.toml"
USUAL = Toolkit(PATH, {ACCEPTS_VARIABLE: True, ACCEPTS_MOUNTS: False}, "/opt/nvidia-ctk", has_cdi=True)
DEFAULT_RUNTIME = replace(USUAL, is_default_runtime=True)
STRICT = replace(DEFAULT_RUNTIME, settings={ACCEPTS_VARIABLE: False, ACCEPTS_MOUNTS: False})


@pytest.mark.parametrize(
    ("toolkit", "chosen", "strategy", "closes", "exposure"),
    [
        (USUAL, "", "cdi-cri", False, ""),
        (replace(USUAL, has_cdi=False), "", "envvar", False, ""),
        (replace(USUAL, ctk=""), "", "envvar", False, ""),
        (replace(USUAL, ctk="/bin/nvidia-ctk"), "", "envvar", False, ""),
        (DEFAULT_RUNTIME, "", "cdi-cri", True, ""),
        (DEFAULT_RUNTIME, "volume-mounts", "volume-mounts", True, ""),
        (STRICT, "", "cdi-cri", False, ""),
        (replace(DEFAULT_RUNTIME, dependants=["team/web"]), "", "cdi-cri", False, "team/web"),
        (replace(DEFAULT_RUNTIME, has_cdi=False), "", "envvar", False, "volume-mounts"),
        (replace(DEFAULT_RUNTIME, path=""), "", "cdi-cri", False, "GPU Operator"),
        (DEFAULT_RUNTIME, "envvar", "envvar", False, "cdi-cri"),
    ],
)
def test_a_default_nvidia_runtime_is_made_strict_or_reported(toolkit, chosen, strategy, closes, exposure):
    plan = plan_injection({"gpu-1": toolkit, "gpu-2": USUAL}, chosen)
    assert plan.strategy == strategy
    assert plan.after_release == ({"gpu-1": ToolkitEdit(PATH, ACCEPTS_VARIABLE, False)} if closes else {})
    assert [exposure in why for why in plan.exposures.values()] == ([True] if exposure else [])


def test_cdi_is_the_default_and_the_runtime_class_stays_for_pods_that_name_it():
    site = survey(replace(HOST, toolkit=replace(USUAL, has_cdi=False, can_enable_cdi=True)))
    values = plan_site(site, SOURCES).release.values["devicePlugin"]
    assert (site.needs.handler, site.needs.cdi, values["deviceListStrategy"]) == (True, True, "cdi-cri")
    assert (values["runtimeClassName"], values["createRuntimeClass"], values["nvidiaHookPath"]) == ("", True, USUAL.ctk)


def test_a_run_without_ssh_keeps_what_a_run_with_it_derived():
    values = plan_site(survey(replace(HOST, toolkit=USUAL, kubelet_root="/k"), REGISTRY), SOURCES).release.values
    ours = {"nvidia": {"handler": "nvidia", "metadata": {"annotations": {"meta.helm.sh/release-name": "hami"}}}}
    later = survey(None, REGISTRY, nodes=LABELLED, release=replace(RELEASE, values=values), runtime_classes=ours)
    assert plan_site(later, SOURCES).release.values == values


def node_config(**entry):
    return {"nodeConfiguration": {"config": json.dumps({"nodeconfig": [entry]})}}


@pytest.mark.parametrize(
    ("expected", "toolkit", "values"),
    [
        ([], USUAL, node_config(name="n1", devicesplitcount=2)),
        (["ctk-missing"], replace(USUAL, ctk=""), {"deviceListStrategy": "cdi-cri"}),
        (["cdi-off"], replace(USUAL, has_cdi=False), {"deviceListStrategy": "cdi-cri"}),
        (["toolkit-strict"], STRICT, {"deviceListStrategy": "envvar"}),
        (["toolkit-managed"], replace(USUAL, path=""), {"deviceListStrategy": "volume-mounts"}),
        (["node-config-invalid"], USUAL, node_config(name="n1", operatingmode="mps")),
        (["node-config-stray"], USUAL, node_config(name="n11")),
    ],
)
def test_a_combination_that_cannot_work_is_refused(expected, toolkit, values):
    site = survey(replace(HOST, toolkit=toolkit), plugin_values(**values))
    assert [finding.id for finding in check_injection(site)] == expected


def test_only_live_top_level_settings_count():
    text = f"#{ACCEPTS_VARIABLE} = false\r\n  {ACCEPTS_MOUNTS}=true # ours\r\n[table]\r\n{ACCEPTS_VARIABLE} = false\r\n"
    assert read_settings(text) == {ACCEPTS_VARIABLE: True, ACCEPTS_MOUNTS: True}


def test_dependants_are_unprivileged_containers_that_name_cards(tmp_path):
    for name, value, capability in (
        ("web", "all", "CAP_CHOWN"),
        ("exporter", "all", "CAP_SYS_ADMIN"),
        ("ours", "void", ""),
    ):
        process = {
            "env": ["NVIDIA_VISIBLE_DEVICES=all", f"NVIDIA_VISIBLE_DEVICES={value}"],
            "capabilities": {"bounding": [capability]},
        }
        annotations = {"io.kubernetes.cri.sandbox-namespace": "team", "io.kubernetes.cri.sandbox-name": name}
        (tmp_path / name).mkdir()
        (tmp_path / name / "config.json").write_text(json.dumps({"process": process, "annotations": annotations}))
    assert pods_using_the_variable(tmp_path.glob("*/config.json")) == ["team/web"]
