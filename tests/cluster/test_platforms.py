from tests.support import lab, other_plugin
from tests.support.objects import container


def test_the_gpu_operators_nodes_are_taken_over_only_when_idle_and_can_be_given_back(fresh):
    lab.molecule("operator")
    result = lab.playbook("uninstall")
    assert result.status == 0, result.output
    lab.eventually(lambda: other_plugin.offered() == [2, 3])

    tenant = lab.Tenant("default")
    assert tenant.create(lab.manifest("whole", container(gpu=1), nodeName="worker-1")).status == 0
    tenant.wait_for(1)
    result = lab.playbook("site")
    assert result.says("worker-1: the GPU Operator's device plugin serves default/whole"), result.output
    assert (result.changes, other_plugin.offered()) == (0, [2, 3])


def test_openshift_needs_only_a_kubeconfig(fresh):
    lab.molecule("openshift")
