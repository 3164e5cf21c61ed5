"""GPU work that goes on while a test changes the release."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

from hami.model.pods import read_pod
from tests.support import lab
from tests.support.objects import T4, container

STEADY = """
import itertools, time
from ctypes import c_uint64
from hami.smoke.libraries import Cuda
cuda = Cuda()
with cuda.context(0):
    spin = cuda.kernel("spin")
    for round in itertools.count():
        cuda.call("cuMemFree_v2", cuda.upload(bytes(1 << 16)))
        cuda.launch(spin, 1, 1, c_uint64(1000))
        cuda.synchronize()
        assert cuda.allocate(4000 << 20) is None, "the limit is gone"
        print(round, flush=True)
        time.sleep(0.1)
"""
# Each of the two T4s holds one, so one of the three always waits for room.
ARRIVALS, ARRIVAL_MIB = 3, 8000


def tenant_named(name):
    lab.kubectl("create", "namespace", name)
    lab.eventually(lambda: lab.get("serviceaccounts", "-n", name)["items"])
    return lab.Tenant(name)


def start_steady_pods(tenant, image):
    """One on each worker. Any error ends its program, and so restarts it."""
    program = container(gpumem=2000, gpucores=20, extra={"image": image, "command": ["python3", "-c", STEADY]})
    options = {"annotations": {"nvidia.com/nouse-gputype": "T4"}, "restartPolicy": "Always"}
    pods = [lab.manifest(f"steady-{node}", program, nodeName=node, **options) for node in lab.WORKERS]
    assert (result := tenant.create(*pods)).status == 0, result.output
    tenant.wait_for(len(pods))
    return [pod["metadata"]["name"] for pod in pods]


def assert_still_working(tenant, name):
    def rounds():
        return tenant.kubectl("logs", "--tail=1", name)

    before = rounds()
    lab.eventually(lambda: rounds() != before)
    (status,) = tenant.pods()[name]["status"]["containerStatuses"]
    assert (status["restartCount"], list(status["state"])) == (0, ["running"]), before


@contextmanager
def arriving_pods(tenant):
    """Raises at the end if a pod was refused or failed, or a card was overcommitted. Yields those that have run."""
    done, succeeded = threading.Event(), set()
    program = container(gpumem=ARRIVAL_MIB, extra={"command": ["sh", "-c", "nvidia-smi -L && sleep 2"]})

    def keep_arriving():
        numbers = count()
        while True:
            items = {name: item for name, item in tenant.pods().items() if name.startswith("arrival-")}
            assert [item["status"] for item in items.values() if item["status"]["phase"] == "Failed"] == []
            pods = [pod for pod in map(read_pod, items.values()) if not pod.finished]
            tenants = Counter(part.uuid for pod in pods for part in pod.grant.get("main", ()))
            assert max(tenants.values(), default=0) * ARRIVAL_MIB <= T4.memory_mib, tenants
            if finished := items.keys() - {pod.name for pod in pods}:
                succeeded.update(finished)
                tenant.kubectl("delete", "pod", "--wait=false", "--ignore-not-found", *finished)
            if done.wait(1):
                return
            for _ in range(ARRIVALS - len(pods)):
                pod = lab.manifest(f"arrival-{next(numbers)}", program, annotations={"nvidia.com/use-gputype": "T4"})
                assert (result := tenant.create(pod)).status == 0, result.output

    with ThreadPoolExecutor() as pool:
        arriving = pool.submit(keep_arriving)
        try:
            yield succeeded
        finally:
            done.set()
        arriving.result()
