"""One first install, from the packaged collection, where `nvidia` is already a node's default runtime."""

from types import SimpleNamespace

import pytest

from tests.support import lab, other_plugin
from tests.support.objects import container
from tests.support.packaged import git_url, site_from, tarball

SEES_ALL = {"env": [{"name": "NVIDIA_VISIBLE_DEVICES", "value": "all"}]}
TENANT = lab.Tenant("default")


def sees_cards(name):
    item = lab.manifest(name, container(extra=SEES_ALL), nodeName="worker-1")
    lab.eventually(lambda: TENANT.create(item).status == 0)
    lab.eventually(lambda: name in TENANT.pods("Running"))
    return "nvidia0" in TENANT.execute(name, "ls", "/dev")


@pytest.fixture(scope="module")
def first_install(tmp_path_factory):
    lab.ensure_untouched()
    lab.spoil()
    other_plugin.make_nvidia_the_default_runtime(["worker-1"])
    assert sees_cards("relies")
    plan = lab.playbook("site", "--check")
    TENANT.kubectl("delete", "pod", "relies")
    sites = [site_from(source, tmp_path_factory.mktemp("installed")) for source in (tarball, git_url)]
    lab.eventually(lambda: not lab.playbook("site", "--check").says("Exposed"))
    from_tarball, from_git = (site() for site in sites)
    return SimpleNamespace(plan=plan, from_tarball=from_tarball, from_git=from_git)


def test_site_runs_from_a_tarball_and_from_git_alike(first_install):
    assert first_install.from_tarball.says("load it onto worker-1, worker-2")
    for result in (first_install.from_tarball, first_install.from_git):
        assert result.says("Smoke Job on worker-1, worker-2: Test PASSED")
    # The image and the chart are named after their files, so the two installations hold the same ones.
    assert first_install.from_git.changes == 0, first_install.from_git.output


def test_a_default_nvidia_runtime_is_reported_while_a_pod_relies_on_it_and_then_made_strict(first_install):
    assert first_install.plan.says("pods such as default/relies rely on that")
    assert first_install.from_tarball.says("CDI and restart it on worker-1"), first_install.from_tarball.output
    assert not sees_cards("afterwards")
