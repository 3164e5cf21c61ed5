"""A card's memory is one pool for all of a machine's processes."""

import random

FILL = """
    input()
    blocks = 0
    while cuda.allocate(64 << 20):
        blocks += 1
    print(blocks)
    input()
"""


def used_mib(nvidia_smi):
    return [int(line) for line in nvidia_smi("--query-gpu=memory.used", "--format=csv,noheader,nounits").stdout.split()]


def test_racing_processes_fill_a_card_but_never_overfill_it(start, nvidia_smi):
    racers = [start("    print()" + FILL) for _ in range(3)]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        print(file=racer.stdin, flush=True)
    taken = 64 * sum(int(racer.stdout.readline()) for racer in racers) + 3 * 200
    assert 0 <= 15360 - 448 - taken < 3 * 64
    assert used_mib(nvidia_smi) == [taken, 0]
    assert all(f"{racer.pid}      C" in nvidia_smi().stdout for racer in racers)


def test_a_huge_block_takes_host_memory_only_where_it_is_written(run):
    code = """
        block = cuda.allocate(70 << 30)
        far = c_uint64(block.value + (69 << 30))
        cuda.call("cuMemcpyHtoD_v2", far, b"far", c_size_t(3))
        peak_kib = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
        print(cuda.download(far, 3).decode(), peak_kib < 100_000)
    """
    assert run(code, CUDA_VISIBLE_DEVICES="1") == "far True"


def test_random_blocks_never_overlap_and_all_come_back(run):
    code = """
        import random
        chance, live, before = random.Random(7), [], cuda.free_and_total()
        for step in range(5000):
            if live and chance.random() < 0.45:
                address, data = live.pop(chance.randrange(len(live)))
                assert cuda.download(address, len(data)) == data
                cuda.call("cuMemFree_v2", address)
            else:
                data = step.to_bytes(2, "big") * chance.choice([1, 256, 257, 3000, 40_000, chance.randrange(1, 9999)])
                live.append((cuda.upload(data), data))
        for address, data in live:
            assert cuda.download(address, len(data)) == data
            cuda.call("cuMemFree_v2", address)
        print(cuda.free_and_total() == before)
    """
    assert run(code) == "True"


def test_processes_killed_at_any_moment_leave_nothing_behind(start, run, nvidia_smi):
    churn = """
        spin = cuda.kernel("spin")
        cuda.allocate(4 << 30)
        print()
        while True:
            cuda.call("cuMemFree_v2", cuda.allocate(4 << 20))
            cuda.launch(spin, 1, 1, c_uint64(1000))
    """
    chance = random.Random(3)
    for _ in range(4):
        victims = [start(churn) for _ in range(3)]
        for victim in victims:
            assert victim.stdout.readline() == "\n"
        for victim in chance.sample(victims, 3):
            victim.kill()
            assert victim.wait() == -9
    assert used_mib(nvidia_smi) == [0, 0]
    survivor = (
        'cuda.launch(cuda.kernel("spin"), 1, 1, c_uint64(1000)); cuda.synchronize(); print(cuda.allocate(14 << 30))'
    )
    assert run(survivor) != "None"
