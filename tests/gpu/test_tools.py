"""The project's own programs and NVIDIA's tools."""

import sys

from tests.shim.harness import GIB, MIB, SUCCESS


def test_the_smoke_program_passes_with_the_smoke_jobs_request(node, report):
    container = node.container(GIB, cores=25, policy="force")

    result = container.run(sys.executable, "-m", "hami.smoke", "--memory-mib", "1024", "--cores", "25")

    assert result.stdout.endswith("Test PASSED\n"), result.stdout + result.stderr
    assert "sums are right" in result.stdout
    report(result.stdout.splitlines()[-2])


def test_the_agent_discovers_the_cards(node):
    cards = node.spawn().evaluate("""
from hami.agent.discovery import discover_cards
program.nvml
answer = {card.uuid: card.memory_mib for card in discover_cards()}
""")

    sizes = node.run(["nvidia-smi", "--query-gpu=memory.total", "--format=csv,noheader,nounits"]).stdout.split()
    assert cards == dict(zip(node.uuids, map(int, sizes), strict=True))


def test_nvidia_smi_shows_the_containers_limit_use_and_processes(node):
    container = node.container(2 * GIB)
    process, neighbour = container.start(), node.container(2 * GIB).start()
    assert process.allocate(process.free() - 500 * MIB) == SUCCESS

    def query(fields):
        return container.run("nvidia-smi", "-i", node.uuids[0], fields, "--format=csv,noheader,nounits").stdout

    assert query("--query-gpu=memory.total,memory.used,memory.free") == "2048, 1548, 500\n"
    # The table's processes come by a private route that the shim cannot filter. In a pod, its PID namespace hides them.
    table = container.run("unshare", "--pid", "--fork", "--mount-proc", "nvidia-smi").stdout
    assert "2048MiB" in table
    assert f" {neighbour.pid} " not in table, table
    assert list(container.spawn().nvml_processes()) == [process.pid]


def test_a_context_costs_about_what_is_charged_before_the_agent_measures_it(node, report):
    process = node.container(GIB).start()

    charged, real = GIB - process.free(), node.spawn().nvml_processes()[process.pid]

    report(f"{charged // MIB} MiB charged, {real // MIB} MiB by NVML")
    assert abs(charged - real) < 128 * MIB
