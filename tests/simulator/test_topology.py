"""NUMA nodes, PCIe and NVLink."""

import pynvml
import pytest

from simulator.machine import Machine

ENDS = (
    "[(nvmlDeviceGetNvLinkRemoteDeviceType(card({0}), link), nvmlDeviceGetNvLinkRemotePciInfo(card({0}), link).busId)"
    " for link in range(12) if nvmlDeviceGetNvLinkState(card({0}), link)]"
)


def test_cards_are_spread_over_numa_nodes_and_pcie_switches(tmp_path, nvml):
    big = Machine.create(tmp_path / "big", ["T4"] * 8, numa_nodes=2)
    masks = nvml("[nvmlDeviceGetMemoryAffinity(card(i), 1, NVML_AFFINITY_SCOPE_NODE)[0] for i in range(8)]", on=big)
    assert masks == [1] * 4 + [2] * 4
    levels = nvml("[nvmlDeviceGetTopologyCommonAncestor(card(0), card(i)) for i in (1, 2, 4)]", on=big)
    assert levels == [pynvml.NVML_TOPOLOGY_SINGLE, pynvml.NVML_TOPOLOGY_NODE, pynvml.NVML_TOPOLOGY_SYSTEM]
    assert nvml("nvmlDeviceGetNumaNodeId(card(0))", on=big) == "Not Supported"


def test_a_pair_is_joined_by_all_its_links_and_an_odd_card_by_none(tmp_path, nvml):
    pairs = Machine.create(tmp_path / "pairs", ["A100"] * 3, nvlink="pairs")
    buses = nvml("[nvmlDeviceGetPciInfo(card(i)).busId for i in range(2)]", on=pairs)
    ends = [nvml(ENDS.format(index), on=pairs) for index in range(3)]
    gpu = pynvml.NVML_NVLINK_DEVICE_TYPE_GPU
    assert ends == [[(gpu, buses[1])] * 12, [(gpu, buses[0])] * 12, []]
    assert nvml("nvmlDeviceGetNvLinkState(card(0), 12)", on=pairs) == "Invalid Argument"


@pytest.mark.parametrize(("card", "links"), [("A100", 12), ("A100:7g.40gb", 0)])
def test_links_end_at_switches_unless_mig_turns_them_off(tmp_path, nvml, card, links):
    switched = Machine.create(tmp_path / "switched", [card, "T4"], nvlink="switch")
    assert nvml(ENDS.format(0), on=switched) == [(pynvml.NVML_NVLINK_DEVICE_TYPE_SWITCH, "FFFFFFFF:FF:FF.0")] * links
    assert nvml(ENDS.format(1), on=switched) == "Not Supported"
