"""Xids and lost cards."""

import threading

import pytest

from simulator.machine import Machine

WATCH = "nvmlDeviceRegisterEvents(card({}), nvmlEventTypeXidCriticalError, events)"
NEXT = "(lambda e: (nvmlDeviceGetUUID(e.device), e.eventData, e.gpuInstanceId))(nvmlEventSetWait(events, {}))"
WHOLE_CARD = 0xFFFFFFFF
LAUNCH_FAILED = 719


@pytest.fixture
def watching(nvml):
    assert nvml(f"events = nvmlEventSetCreate(); {WATCH.format(1)}") is None


def test_xids_arrive_in_order_for_registered_cards_only(machine, nvml, watching):
    machine.raise_xid(0, 63)
    assert nvml(WATCH.format(0)) is None
    machine.raise_xid(1, 48)
    machine.raise_xid(machine.uuids[0], 13)
    assert [nvml(NEXT.format(0)) for _ in range(3)] == [
        (machine.uuids[1], 48, WHOLE_CARD),
        (machine.uuids[0], 13, WHOLE_CARD),
        "Timeout",
    ]


def test_a_waiting_reader_is_woken(machine, nvml, watching):
    threading.Timer(0.1, machine.raise_xid, [1, 48]).start()
    assert nvml(NEXT.format(30_000))[1] == 48


def test_an_xid_can_be_a_mig_instances(tmp_path, nvml):
    split = Machine.create(tmp_path / "split", ["A100:1g.5gb+1g.5gb"])
    assert nvml(f"events = nvmlEventSetCreate(); {WATCH.format(0)}", on=split) is None
    split.raise_xid(split.mig_uuids[1], 94)
    instance = nvml(f"nvmlDeviceGetGpuInstanceId(nvmlDeviceGetHandleByUUID('{split.mig_uuids[1]}'))", on=split)
    assert nvml(NEXT.format(0), on=split) == (split.uuids[0], 94, instance)


def test_a_lost_card_alone_stops_answering_until_it_is_healed(machine, nvml, nvidia_smi, watching):
    assert nvml("kept = card(1)") is None
    machine.lose(1)
    machine.lose(1)
    assert [nvml("nvmlEventSetWait(events, 0).eventData") for _ in range(2)] == [79, "Timeout"]
    assert nvml("card(1)") == nvml("nvmlDeviceGetMemoryInfo(kept)") == "GPU is lost"
    assert nvml("nvmlDeviceGetCount(), nvmlDeviceGetName(card(0))") == (2, "Tesla T4")
    listing = nvidia_smi("-L")
    assert (listing.returncode, "GPU1: GPU is lost" in listing.stdout, "Tesla T4" in listing.stdout) == (15, True, True)
    machine.heal(1)
    assert nvml("nvmlDeviceGetUUID(kept)") == machine.uuids[1]
    assert nvidia_smi("-L").returncode == 0


def test_a_context_dies_with_its_card_for_good_and_new_programs_use_the_rest(machine, start, run):
    code = """
        while True:
            print(cuda.library.cuMemAlloc_v2(byref(c_uint64()), c_size_t(1)))
            input()
    """
    victim, bystander = start(code), start(code, CUDA_VISIBLE_DEVICES="1")

    def allocate_again():
        for process in (victim, bystander):
            print(file=process.stdin, flush=True)
        return [int(process.stdout.readline()) for process in (victim, bystander)]

    assert (victim.stdout.readline(), bystander.stdout.readline()) == ("0\n", "0\n")
    machine.lose(0)
    assert allocate_again() == [LAUNCH_FAILED, 0]
    assert run("print(*cuda.uuids())") == machine.uuids[1]
    machine.heal(0)
    assert allocate_again() == [LAUNCH_FAILED, 0]
    assert run("print(*cuda.uuids())").split() == machine.uuids


def test_the_command_on_a_node(root, call, nvml):
    node = Machine(root)
    assert nvml(f"events = nvmlEventSetCreate(); {WATCH.format(1)}", on=node) is None
    call("nvidia-simulator", "xid", node.uuids[1], "48").check_returncode()
    assert nvml(NEXT.format(0), on=node)[:2] == (node.uuids[1], 48)
    for action, status in (("lose", 15), ("heal", 0)):
        call("nvidia-simulator", action, "0").check_returncode()
        assert call("nvidia-smi").returncode == status


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [(["lose", "2"], "no card '2'"), (["xid", "0", "0"], "no Xid"), (["reinstall", "--cards=T5"], "unknown card")],
)
def test_the_command_changes_nothing_on_bad_input(call, arguments, reason):
    result = call("nvidia-simulator", *arguments)
    assert (result.returncode, reason in result.stderr) == (1, True)
    assert call("nvidia-smi").returncode == 0
