import pytest

from hami.agent.control.holders import Holder, find_holder

UID, OTHER_UID = "0f1e2d3c-4b5a-6978-8796-a5b4c3d2e1f0", "11111111-2222-3333-4444-555555555555"
ID, OTHER_ID = "a" * 64, "b" * 64
SLICE = f"kubepods-burstable-pod{UID.replace('-', '_')}.slice"
SCOPE = f"0::/kubepods.slice/kubepods-burstable.slice/{SLICE}/cri-containerd-{ID}.scope"


def process(proc, pid, cgroup, parent=1):
    (proc / str(pid)).mkdir()
    (proc / f"{pid}/cgroup").write_text(f"{cgroup}\n")
    (proc / f"{pid}/status").write_text(f"Name:\tPPid: 5\nPPid:\t{parent}\nNSpid:\t{pid}\t7\nNSpgid:\t1\t1\n")


@pytest.mark.parametrize(
    "cgroup",
    [
        SCOPE,
        f"0::/kubepods.slice/{SLICE}/crio-{ID}.scope/container",
        f"12:rdma:/\n9:devices:/kubepods/burstable/pod{UID}/{ID}\n0::/",
        f"0::/system.slice/containerd.service/{SLICE}:cri-containerd:{ID}",
        f"0::/../../{SLICE}/docker-{ID}.scope",
        f"0::/docker/{OTHER_ID}/kubepods/pod{UID}/{ID}",
        f"{SCOPE}/docker/{OTHER_ID}",
        f"{SCOPE}/kubepods/pod{OTHER_UID}/{OTHER_ID}",
    ],
)
def test_a_process_belongs_to_the_container_that_the_kubelet_made(tmp_path, cgroup):
    process(tmp_path, 42, cgroup)
    assert find_holder(tmp_path, 42) == Holder(UID, ID, 7)


def test_a_nested_container_outside_the_pods_cgroup_belongs_to_its_ancestor(tmp_path):
    process(tmp_path, 40, SCOPE)
    process(tmp_path, 41, f"0::/docker/{OTHER_ID}", parent=40)
    process(tmp_path, 42, f"0::/docker/{OTHER_ID}", parent=41)
    assert find_holder(tmp_path, 42) == Holder(UID, ID, 7)


def test_the_nodes_own_processes_and_ended_ones_belong_to_no_pod(tmp_path):
    process(tmp_path, 41, "0::/system.slice/sshd.service")
    process(tmp_path, 42, "0::/user.slice", parent=41)
    assert [find_holder(tmp_path, pid) for pid in (42, 43)] == [Holder(), None]
