import json

import pytest

from hami.model.pods import read_pod
from tests.support import lab
from tests.support.objects import container

SHOW_CARDS = ["nvidia-smi", "--query-gpu=uuid,memory.total", "--format=csv,noheader,nounits"]
ON_THE_A100 = {"nvidia.com/use-gputype": "A100"}
# Prints CUDA's status for each size in MiB, each tried by a new process while the earlier ones keep what they got.
ALLOCATE = """
import ctypes, subprocess, sys
cuda, context, block = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_uint64()
cuda.cuInit(0)
cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
cuda.cuCtxSetCurrent(context)
print(cuda.cuMemAlloc_v2(ctypes.byref(block), ctypes.c_size_t(int(sys.argv[1]) << 20)), flush=True)
if sys.argv[2:]:
    subprocess.run([sys.executable, *sys.orig_argv[1:3], *sys.argv[2:]], env={}, check=True)
"""
QUIETLY = ["sh", "-c", 'exec python3 -c "$@" 2>/dev/null', "sh"]
SUCCESS, OUT_OF_MEMORY = "0", "2"


def granted(item, name="main"):
    return "\n".join(f"{part.uuid}, {part.memory_mib}" for part in read_pod(item).grant[name])


def test_two_pods_share_a_card_and_a_third_starts_when_one_ends(tenant):
    sizes = {"small": 10000, "large": 25000}
    tenant.create(*(lab.manifest(name, container(gpumem=mib), annotations=ON_THE_A100) for name, mib in sizes.items()))
    pods = tenant.wait_for(2)
    (card,) = {read_pod(item).grant["main"][0].uuid for item in pods.values()}
    for name, mib in sizes.items():
        assert tenant.execute(name, *SHOW_CARDS) == f"{card}, {mib}"
        assert tenant.execute(name, *QUIETLY, ALLOCATE, mib + 1) == OUT_OF_MEMORY
        statuses = tenant.execute(name, *QUIETLY, ALLOCATE, mib - 3000, 3000, 500)
        assert statuses.split() == [SUCCESS, OUT_OF_MEMORY, SUCCESS]

    tenant.create(lab.manifest("third", container(gpumem=10000), annotations=ON_THE_A100))
    lab.eventually(lambda: "CardInsufficientMemory" in tenant.kubectl("events", "--for", "pod/third"))
    assert "third" in tenant.pods("Pending")
    tenant.kubectl("delete", "pod", "small")
    lab.eventually(lambda: "third" in tenant.pods("Running"), seconds=45)
    assert tenant.execute("third", *SHOW_CARDS) == f"{card}, 10000"


def test_the_example_runs_two_pods_and_a_third_waits(tenant):
    tenant.kubectl("apply", "-f", "examples/shared-card.yaml")
    tenant.wait_for(2)
    assert len(tenant.pods("Pending")) == 1
    assert "16000MiB" in tenant.execute("deploy/shared-card", "nvidia-smi")


def test_a_pod_that_completes_makes_room(tenant):
    brief = container(gpu=1, extra={"command": ["sleep", "2"]})
    tenant.create(*(lab.manifest(name, brief, annotations=ON_THE_A100) for name in "ab"))
    tenant.wait_for(2, "Succeeded", seconds=60)


def test_every_container_of_a_burst_gets_its_own_grant(tenant):
    def shows(name, **amounts):
        return container(
            name, extra={"command": ["sh", "-c", f"{' '.join(SHOW_CARDS)} > /dev/termination-log"]}, **amounts
        )

    shapes = [
        lambda mib: ([], [shows("main", gpumem=mib)]),
        lambda mib: ([], [shows("main", gpu=2, gpumem=mib)]),
        lambda mib: ([], [shows("main", gpumem_percentage=mib % 7 + 3), shows("other", gpumem=mib + 500)]),
        lambda mib: ([shows("init", gpumem=mib + 500)], [shows("main", gpumem=mib)]),
        lambda mib: ([shows("init", gpumem=mib)], [container(extra={"command": ["true"]})]),
    ]
    burst = {f"pod-{number}": shapes[number % len(shapes)](1000 + number) for number in range(30)}
    tenant.create(*(lab.manifest(name, *apps, initContainers=init) for name, (init, apps) in burst.items()))
    checked = 0
    for item in tenant.wait_for(len(burst), "Succeeded", seconds=240).values():
        for status in item["status"].get("initContainerStatuses", []) + item["status"]["containerStatuses"]:
            if status["name"] in read_pod(item).grant:
                seen = status["state"]["terminated"]["message"].splitlines()
                assert sorted(seen) == sorted(granted(item, status["name"]).splitlines())
                checked += 1
    assert checked == 42


@pytest.mark.beside_overuse
def test_the_environment_widens_nothing(tenant):
    greedy = {"NVIDIA_VISIBLE_DEVICES": "all", "CUDA_DEVICE_MEMORY_LIMIT_0": "99999m", "CUDA_DISABLE_CONTROL": "true"}
    env = {"env": [{"name": name, "value": value} for name, value in greedy.items()]}
    tenant.create(
        lab.manifest("slice", container(gpumem=2000, extra=env)),
        lab.manifest("no-request", container(extra=env), runtimeClassName="nvidia"),
    )
    pods = tenant.wait_for(2)
    assert tenant.execute("slice", *SHOW_CARDS) == granted(pods["slice"])
    assert "nvidia" not in tenant.execute("no-request", "ls", "/dev")


@pytest.mark.beside_overuse
def test_only_the_scheduler_writes_grants(tenant):
    tenant.create(
        lab.manifest("slice", container(gpumem=2000)), lab.manifest("unbound", container(), schedulerName="none")
    )
    tenant.wait_for(1)
    forged = {"annotations": {"hami.io/vgpu-grant": "{}"}}
    binding = {
        "apiVersion": "v1",
        "kind": "Binding",
        "metadata": {"name": "unbound", **forged},
        "target": {"name": "worker-1"},
    }
    attempts = [
        tenant.attempt("annotate", "pod", "slice", "hami.io/vgpu-grant-"),
        tenant.attempt("patch", "pod", "slice", "--subresource=status", "-p", json.dumps({"metadata": forged})),
        tenant.create(lab.manifest("forged", container(gpu=1), schedulerName="none", **forged)),
        tenant.create(binding),
    ]
    assert [result.says("only the GPU scheduler writes") for result in attempts] == [True] * 4
    tenant.kubectl("annotate", "pod", "slice", "mine=fine")


@pytest.mark.beside_overuse
def test_a_pod_that_bypassed_the_scheduler_gets_no_card(tenant):
    tenant.create(lab.manifest("bypass", container(gpu=1), schedulerName="none", nodeName="worker-1"))
    assert "has no grant" in tenant.wait_for(1, "Failed")["bypass"]["status"]["message"]


@pytest.mark.beside_overuse
def test_a_bad_request_is_denied_with_the_value_to_write(tenant):
    assert tenant.create(lab.manifest("bytes", container(gpumem="16Gi"))).says("write 16384")
