import asyncio
import base64
import json
from pathlib import Path

import pytest

from hami.agent import protocol
from hami.agent.allocator import Allocator
from hami.agent.control.files import read_limits
from hami.agent.injection import Injector
from hami.agent.inventory import Inventory
from hami.agent.kubelet import Admitted, Kubelet, KubeletError
from hami.agent.matching import Refused
from hami.agent.slices import SliceDirectories
from hami.kube.mirror import Mirror
from hami.model.grants import HAMI_DEVICES_ANNOTATION, Slice, grant_annotations
from hami.model.node_config import NodeConfig
from hami.model.pods import read_pod
from tests.support.agent import agent_settings
from tests.support.api import FakeApi
from tests.support.objects import A100, T4, container, pod


class Node:
    """The agent, with a kubelet that writes a real checkpoint."""

    def __init__(self, root):
        (root / "shim.so").write_bytes(b"first build")
        self.api, self.admitted, self.entries = FakeApi(), {}, []
        self.kubelet = Kubelet(root, root, "nvidia.com/gpu")
        self.kubelet.admitted_pods = self._admitted_pods
        self.checkpoint = root / "kubelet_internal_checkpoint"
        self.directories = SliceDirectories(root / "vgpu", root / "shim.so", "default")
        self.inventory = Inventory(NodeConfig(), [T4, A100])
        self.pods = Mirror(self.api, "/api/v1/pods", "", read_pod)
        self.allocator = Allocator(
            self.api, self.kubelet, self.pods, self.inventory, self.directories, Injector(agent_settings(root), {}), 0
        )

    async def _admitted_pods(self):
        listed = protocol.PodList()
        for name, uid in self.admitted.items():
            held = [entry["DeviceIDs"]["-1"] for entry in self.entries if entry["PodUID"] == uid]
            devices = [{"resource": "nvidia.com/gpu", "ids": ids} for ids in held]
            devices.append({"resource": "example.com/nic", "ids": ["nic-0"]})
            listed.pods.add(namespace="team", name=name, containers=[{"devices": devices}])
        return Admitted(listed, "nvidia.com/gpu")

    def add(self, item, *, admitted=True, watched=True):
        self.api.store(item)
        if watched:
            self.pods.items[item["metadata"]["uid"]] = read_pod(item)
        if admitted:
            self.admitted[item["metadata"]["name"]] = item["metadata"]["uid"]

    def allocate(self, owner, name="main", ids=("slot-0",)):
        """Returns the memory limit that the kubelet's container is given."""
        self.checkpoint.write_text(json.dumps({"Data": {"PodDeviceEntries": self.entries or None}}))
        allocation = asyncio.run(self.allocator.allocate(ids))
        self.keep_answer(owner, name, ids, allocation)
        self.mounted = [mount.container_path for mount in allocation.mounts]
        self.directory = Path(allocation.mounts[0].host_path)
        return (self.directory / "limits").exists() and read_limits(self.directory).cards[0].memory_bytes >> 20

    def keep_answer(self, owner, name, ids, allocation):
        entry = {"PodUID": f"uid-{owner}", "ContainerName": name, "ResourceName": "nvidia.com/gpu"}
        entry |= {"DeviceIDs": {"-1": ids}, "AllocResp": base64.b64encode(allocation.SerializeToString()).decode()}
        self.entries.append(entry)
        self.checkpoint.write_text(json.dumps({"Data": {"PodDeviceEntries": self.entries}}))

    def confirm(self, ids=("slot-0",)):
        asyncio.run(self.allocator.confirm(ids))


@pytest.fixture
def node(tmp_path):
    return Node(tmp_path)


def granted(name, memory, *, granted_memory=None, uuid=T4.uuid, **options):
    grant = {"main": (Slice(uuid, granted_memory or memory, 0),)}
    return pod(name, container(gpu=1, gpumem=memory), grant=grant, **options)


def test_the_pod_that_the_kubelet_has_taken_on_is_served(node):
    node.add(granted("later", 2000), admitted=False)
    node.add(granted("now", 1000))
    assert node.allocate("now") == 1000
    node.confirm()
    node.admitted["later"] = "uid-later"
    assert node.allocate("later", ids=["slot-1"]) == 2000


def test_containers_are_served_in_the_kubelets_order_and_may_share_device_ids(node):
    grant = {"main": (Slice(T4.uuid, 1000, 0),), "init": (Slice(T4.uuid, 3000, 0),)}
    node.add(
        pod(
            "p",
            container("plain"),
            container(gpu=1, gpumem=1000),
            init=[container("init", gpu=1, gpumem=3000)],
            grant=grant,
        )
    )
    assert [node.allocate("p", "init"), node.allocate("p", "main")] == [3000, 1000]
    node.confirm()


def test_a_watch_that_is_behind_does_not_mislead(node):
    node.add(granted("rejected", 9000))
    node.api.objects["rejected"]["status"]["phase"] = "Failed"
    node.add(granted("new", 1000), watched=False)
    assert node.allocate("new") == 1000


def test_finished_pods_that_an_older_kubelet_still_lists_are_passed_over(node):
    node.add(granted("done", 9000, phase="Succeeded"))
    node.add(granted("new", 1000))
    assert node.allocate("new") == 1000


def test_a_pod_recreated_under_its_name_gets_its_own_grant(node):
    node.add(granted("web-0", 1000))
    node.allocate("web-0")
    again = granted("web-0", 2000)
    again["metadata"]["uid"] = "uid-again"
    node.add(again, watched=False)
    assert node.allocate("again", ids=["slot-1"]) == 2000


def test_a_force_deleted_pod_that_the_kubelet_still_lists_is_not_taken_for_its_successor(node):
    node.add(granted("web-0", 1000))
    node.allocate("web-0")
    del node.pods.items["uid-web-0"]
    again = granted("web-0", 2000)
    again["metadata"]["uid"] = "uid-again"
    node.add(again, admitted=False)
    node.add(granted("bystander", 3000))
    assert node.allocate("bystander", ids=["slot-1"]) == 3000


def test_a_pod_that_the_kubelet_will_never_ask_about_makes_no_call_ambiguous(node):
    node.add(pod("skipped-the-webhook", container(gpumem=1000)))
    node.add(granted("new", 2000))
    assert node.allocate("new") == 2000


def test_an_ambiguous_call_is_refused(node):
    node.add(granted("a", 1000))
    node.add(granted("b", 2000))
    with pytest.raises(Refused, match="team/a, team/b"):
        node.allocate("a")


@pytest.mark.parametrize(
    ("item", "why"),
    [
        (pod("p", container(gpu=1)), "has no grant"),
        (granted("p", 1000, granted_memory=15000), "not what its limits ask for"),
        (granted("p", 1000, uuid="GPU-elsewhere"), "this node does not have"),
    ],
)
def test_a_pod_without_a_valid_grant_gets_no_card(node, item, why):
    node.add(item)
    with pytest.raises(Refused, match=why):
        node.allocate("p")


def test_a_card_that_failed_after_the_grant_is_not_handed_out(node):
    node.add(granted("p", 1000))
    node.inventory.set_faults({T4.uuid: "reported Xid 79"})
    with pytest.raises(Refused, match="has since failed"):
        node.allocate("p")


def test_the_kubelet_is_steered_to_ids_of_the_granted_card_and_never_refused_there(node):
    node.checkpoint.write_text('{"Data": {"PodDeviceEntries": null}}')
    assert asyncio.run(node.allocator.prefer(list(node.inventory.slots()), [], 1)) == []
    node.add(granted("p", 1000, uuid=A100.uuid))
    assert asyncio.run(node.allocator.prefer(list(node.inventory.slots()), [], 1)) == [f"{A100.uuid}-9"]
    assert node.allocate("p", ids=[f"{A100.uuid}-9"]) == 1000
    node.add(granted("next", 2000, uuid=A100.uuid))
    assert node.allocate("next", ids=[f"{A100.uuid}-9"]) == 2000


def test_a_grant_that_overcommits_the_card_is_refused(node):
    node.add(granted("a", 10000))
    node.allocate("a")
    node.add(granted("b", 10000))
    with pytest.raises(Refused, match="overcommit"):
        node.allocate("b", ids=["slot-1"])


@pytest.mark.parametrize(
    ("variable", "trusted", "is_whole", "expected"),
    [
        ("CUDA_DISABLE_CONTROL=true", False, False, (True, 1000, "default")),
        ("CUDA_DISABLE_CONTROL=true", True, False, (False, 1000, "default")),
        ("CUDA_DISABLE_CONTROL=true", False, True, (False, 15360, "default")),
        ("CUDA_DEVICE_MEMORY_LIMIT_0=9g", False, False, (True, 1000, "default")),
        ("CUDA_DEVICE_MEMORY_LIMIT_0=9g", True, False, (True, False, False)),
        ("GPU_CORE_UTILIZATION_POLICY=disable", False, False, (True, 1000, "default")),
        ("GPU_CORE_UTILIZATION_POLICY=disable", True, False, (True, 1000, "disable")),
    ],
)
def test_only_a_trusted_pod_lifts_the_limits_of_a_slice(node, variable, trusted, is_whole, expected):
    env = {"env": [dict(zip(("name", "value"), variable.split("="), strict=True))]}
    grant = {"main": (Slice(T4.uuid, 15360, 100) if is_whole else Slice(T4.uuid, 1000, 0),)}
    asking = container(gpu=1, extra=env) if is_whole else container(gpu=1, gpumem=1000, extra=env)
    node.add(pod("p", asking, annotations=grant_annotations(grant, "n1", (), trusted=trusted)))
    limit = node.allocate("p")
    assert ("/etc/ld.so.preload" in node.mounted, limit, limit and read_limits(node.directory).policy) == expected


def test_a_wrong_match_starts_nothing_and_fails_the_pod(node):
    node.add(granted("guessed", 9000))
    node.add(granted("real", 1000), admitted=False)
    node.allocate("real")
    with pytest.raises(Refused, match="does not hold its own GPU grant"):
        node.confirm()
    ((path, change),) = node.api.patches
    assert (path, change["status"]["phase"]) == ("/api/v1/namespaces/team/pods/real/status", "Failed")


def test_a_checkpoint_of_unknown_shape_is_refused(node):
    node.checkpoint.write_text('{"Data": {"Entries": []}}')
    with pytest.raises(KubeletError, match="kubelet_internal_checkpoint"):
        node.confirm()


def test_a_container_keeps_its_shim_build_until_its_directory_is_swept(node, tmp_path):
    node.add(granted("p", 1000))
    node.allocate("p")
    (tmp_path / "shim.so").write_bytes(b"second build")
    upgraded = SliceDirectories(tmp_path / "vgpu", tmp_path / "shim.so", "default")
    directory = upgraded.path_of("uid-p", "main")
    for live in (["uid-p"], ["uid-p"], []):
        upgraded.sweep(live)
    assert (directory / "libvgpu.so").read_bytes() == b"first build"
    assert (upgraded.pods_on_other_shims(), node.directories.pods_on_other_shims()) == ({"uid-p"}, set())
    upgraded.sweep([])
    assert not directory.exists()
    assert [build.read_bytes() for build in (tmp_path / "vgpu/shims").iterdir()] == [b"second build"]


@pytest.fixture
def from_hami(node):
    """HAMi 2.10 can name a directory after the wrong container."""
    annotations = {HAMI_DEVICES_ANNOTATION: f"{T4.uuid},NVIDIA,10000,0:;"}
    node.add(pod("old", container("proxy"), container(gpu=1, gpumem=10000), annotations=annotations, nodeName="n1"))
    directory = node.directories.path_of("uid-old", "proxy")
    directory.mkdir()
    mounts = [{"host_path": str(path)} for path in (directory, directory.parents[1] / "libvgpu.so", "/tmp/vgpulock")]
    node.keep_answer("old", "main", ["slot-9"], protocol.Allocation(mounts=mounts))
    return directory


def test_a_container_that_hami_started_may_restart_and_keeps_its_directory(node, from_hami):
    for _ in range(3):
        node.directories.sweep(["uid-old"])
    node.confirm(["slot-9"])
    assert (node.api.patches, from_hami.is_dir(), node.directories.pods_on_other_shims()) == ([], True, {"uid-old"})


def test_hamis_slices_count_against_the_card(node, from_hami):
    node.add(granted("new", 10000))
    with pytest.raises(Refused, match="overcommit"):
        node.allocate("new")


def test_regions_are_closed_to_the_nodes_users_though_hami_made_their_directory(tmp_path):
    (tmp_path / "shim.so").touch()
    (tmp_path / "containers").mkdir(mode=0o755)
    SliceDirectories(tmp_path, tmp_path / "shim.so", "default")
    assert (tmp_path / "containers").stat().st_mode & 0o777 == 0o700
