import pytest

from tests.support import lab
from tests.support.objects import container


def leftovers():
    return lab.get("jobs,pods", "-n", "hami-system", "-l", "hami.io/smoke-run")["items"]


@pytest.mark.beside_overuse
def test_it_passes_on_every_node_and_says_what_the_simulator_cannot_run(installed):
    result = lab.playbook("smoke")
    assert result.says("Smoke Job on worker-1, worker-2: Test PASSED"), result.output
    assert result.says("not run")
    assert (result.status, result.changes, leftovers()) == (0, 0, [])


@pytest.mark.beside_overuse
def test_it_fails_when_the_shim_is_taken_away(installed):
    lab.ssh("worker-2", "cd /usr/local/vgpu/shims && for build in *.so; do rm $build; touch $build; done")
    try:
        result = lab.playbook("smoke")
    finally:
        lab.ssh("worker-2", "rm /usr/local/vgpu/shims/*.so")  # The agent installs it again.
    assert result.status != 0
    for text in ("The smoke Job failed on worker-2.", "Events:", "Scheduled:", "Log:", "Test FAILED"):
        assert result.says(text), result.output
    assert leftovers() == []
    assert lab.playbook("smoke", hami_smoke_nodes=["worker-2"]).status == 0


def test_it_can_check_the_core_limit(installed):
    result = lab.playbook("smoke", hami_smoke_nodes=["worker-1"], hami_smoke_core_limit=True)
    assert result.says("Smoke Job on worker-1: Test PASSED"), result.output
    assert result.says("core limit")


def test_a_full_node_is_skipped_and_a_cordoned_one_is_tested(tenant):
    tenant.create(lab.manifest("all", container(gpu=2), nodeSelector={"kubernetes.io/hostname": "worker-1"}))
    tenant.wait_for(1)
    lab.kubectl("cordon", "worker-2")
    try:
        result = lab.playbook("smoke")
    finally:
        lab.kubectl("uncordon", "worker-2")
    assert result.says("Skipped for lack of room: worker-1. Smoke Job on worker-2: Test PASSED"), result.output
    assert "all" in tenant.pods("Running")


@pytest.mark.beside_overuse
def test_another_image_runs_its_own_command_as_a_user(installed):
    image = lab.run("printenv", "HAMI_LAB_REGISTRY").output.strip() + "/sample:1"
    script = "--entrypoint=sh,-c,echo I am $(id -u); nvidia-smi -L && echo Test PASSED"
    base = lab.run("printenv", "HAMI_LAB_BASE_IMAGE").output.strip()
    lab.run("crane", "--insecure", "mutate", base, script, "-t", image)
    result = lab.playbook("smoke", hami_smoke_image=image)
    assert (result.status, result.says("I am 65532")) == (0, True), result.output


@pytest.mark.beside_overuse
def test_an_unknown_node_is_refused(installed):
    assert lab.playbook("smoke", hami_smoke_nodes=["worker-9"]).says("names worker-9, but the GPU nodes are worker-1")
