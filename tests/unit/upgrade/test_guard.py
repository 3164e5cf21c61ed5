from dataclasses import replace

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.plan.merging import merged
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.release import ReleasePlan
from ansible_collections.hami.gpu.plugins.plugin_utils.upgrade.guard import check_no_upgrade_is_due
from ansible_collections.hami.gpu.plugins.plugin_utils.upgrade.plan import stages_of
from ansible_collections.hami.gpu.plugins.plugin_utils.upgrade.stored import WayBack, write_way_back
from tests.support.fake_cluster import FakeCluster
from tests.support.objects import container, pod
from tests.support.site import RELEASE, survey

INSTALLED = {"devicePlugin": {"image": {"repository": "hami-gpu", "tag": "1"}, "runtimeClassName": "nvidia"}}
BUSY = [pod("busy", container(gpu=1), nodeName="n1")]


def plan_with(**changes):
    return ReleasePlan("its values change", merged(INSTALLED, {"devicePlugin": changes}), INSTALLED, "chart")


def refusals(plan, workloads, cluster=None):
    site = survey(release=replace(RELEASE, values=INSTALLED), workloads=workloads)
    return [finding.id for finding in check_no_upgrade_is_due(cluster or FakeCluster(), site, plan)]


@pytest.mark.parametrize("changes", [{"image": {"tag": "2"}}, {"runtimeClassName": ""}])
def test_site_makes_a_risky_change_only_where_no_gpu_pod_runs(changes):
    assert (refusals(plan_with(**changes), BUSY), refusals(plan_with(**changes), [])) == (["upgrade-due"], [])


def test_site_changes_other_values_under_gpu_pods():
    assert refusals(plan_with(xidQuietSeconds=5), BUSY) == []


@pytest.mark.parametrize(("is_finished", "expected"), [(False, ["upgrade-unfinished"]), (True, [])])
def test_site_leaves_an_unfinished_migration_to_upgrade(is_finished, expected):
    write_way_back(cluster := FakeCluster(), "hami-system", WayBack("hami", "kube-system", 1, {}, None, is_finished))
    assert refusals(plan_with(), [], cluster) == expected


def test_the_runtime_class_goes_only_after_the_agents_that_need_it():
    stages = stages_of(plan_with(runtimeClassName="", deviceListStrategy="cdi-cri"))
    found = [(one["devicePlugin"]["deviceListStrategy"], one["devicePlugin"]["runtimeClassName"]) for one in stages]
    assert found == [("cdi-cri", "nvidia"), ("cdi-cri", "")]
