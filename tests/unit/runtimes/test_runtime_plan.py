from dataclasses import replace

import pytest

from ansible_collections.hami.gpu.plugins.module_utils.toolkit import ACCEPTS_MOUNTS, ACCEPTS_VARIABLE
from ansible_collections.hami.gpu.plugins.plugin_utils.checks.hosts import check_hosts
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.runtime import (
    describe_runtime,
    plan_runtime,
    record_runtime,
)
from ansible_collections.hami.gpu.plugins.plugin_utils.site.hosts import Packaging, Toolkit
from tests.support.hosts import EDIT, HOST, RUNTIME
from tests.support.objects import container, pod
from tests.support.site import REGISTRY, survey

TOOLKIT = Toolkit("/toolkit.toml", {ACCEPTS_VARIABLE: True, ACCEPTS_MOUNTS: False}, can_enable_cdi=True)
EDITS = {goal: (replace(EDIT, addition=f"[{goal}]\n"),) for goal in ("nvidia", "default", "cdi", "nri")}
READY = replace(HOST, edits=EDITS, toolkit=replace(TOOLKIT, ctk="/usr/bin/nvidia-ctk"))
BARE = replace(READY, nvidia_runtime="", toolkit=TOOLKIT, packaging=Packaging("apt"))
ON_CRIO = replace(READY, runtime=replace(RUNTIME, name="CRI-O", low_level="/usr/libexec/crio/crun"))
INSTALL, DEFAULT = {"hami_toolkit_install": True}, {"hami_runtime_default": True}
BUSY = {"workloads": [pod("train", container(gpu=1), phase="Running", nodeName="n1")]}
OPENSHIFT = {"api_groups": {"security.openshift.io"}}


def test_the_default_runtime_changes_only_when_told_and_is_made_strict_in_the_same_run():
    assert plan_runtime(survey(READY))["gpu-1"].goals == ["nvidia", "cdi"]
    site = survey(READY, DEFAULT)
    assert [edit.addition for edit in plan_runtime(site)["gpu-1"].edits] == ["[nvidia]\n[default]\n[cdi]\n"]
    assert list(site.injection.after_release) == ["gpu-1"]


def test_a_toolkit_that_is_yet_to_be_installed_is_planned_with():
    site = survey(BARE, INSTALL)
    assert describe_runtime(changes := plan_runtime(site)) == [
        "install the NVIDIA Container Toolkit on gpu-1",
        "give containerd the nvidia handler and CDI and restart it on gpu-1",
    ]
    assert [entry["kind"] for entry in record_runtime(site, changes)] == ["packages", "file"]
    assert plan_runtime(survey(READY, INSTALL))["gpu-1"].packages is None


def test_what_the_node_already_has_is_neither_installed_nor_recorded():
    site = survey(replace(BARE, packaging=Packaging("dnf", has_repository=True, has_library=True)), INSTALL)
    entry = record_runtime(site, plan_runtime(site))[0]
    assert (entry["names"], entry["files"]) == (["nvidia-container-toolkit", "nvidia-container-toolkit-base"], [])


def test_on_crio_the_toolkit_is_told_the_low_level_runtime():
    site = survey(ON_CRIO, REGISTRY)
    assert record_runtime(site, plan_runtime(site))[0]["first"] == "/usr/libexec/crio/crun"


def test_a_runtime_that_another_owns_is_left_alone():
    assert plan_runtime(survey(BARE, INSTALL | DEFAULT, **OPENSHIFT)) == {}


@pytest.mark.parametrize(
    ("expected", "site"),
    [
        ([], survey(READY, INSTALL, **BUSY)),
        ([], survey(BARE, INSTALL | DEFAULT)),
        ([], replace(survey(BARE, INSTALL | DEFAULT, **BUSY), drains=True)),
        ([], survey(BARE, **OPENSHIFT)),
        ([], survey(ON_CRIO, REGISTRY)),
        (["node-busy"], survey(BARE, INSTALL, **BUSY)),
        (["node-busy"], survey(READY, DEFAULT, **BUSY)),
        (["toolkit-missing"], survey(BARE)),
        (["toolkit-missing"], survey(replace(BARE, packaging=Packaging()), INSTALL)),
        (["runtime-managed"], survey(READY, DEFAULT, **OPENSHIFT)),
        (["runtime-managed"], survey(BARE, {"hami_simulate": True}, **OPENSHIFT)),
        (["runtime-config"], survey(replace(HOST, obstacles={"default": "a later file sets it"}), DEFAULT)),
        (["repository-invalid"], survey(BARE, INSTALL | {"hami_toolkit_repository": "https://mirror main"})),
        (["image-undeliverable"], survey(ON_CRIO)),
    ],
)
def test_preflight(expected, site):
    assert [finding.id for finding in check_hosts(site)] == expected
