import base64
import json
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509

from hami.model.nodes import read_node
from hami.model.pods import read_pod
from tests.support import lab
from tests.support.objects import container

SLICE_MIB = 7000
# The lab's five cards hold 26 such slices.
QUOTA_SLICES = 24


def schedulers(role=""):
    selector = f"hami.io/scheduler-role={role}" if role else "app.kubernetes.io/component=hami-scheduler"
    return lab.get("pods", "-n", "hami-system", "-l", selector)["items"]


def api_servers():
    return lab.get("pods", "-n", "kube-system", "-l", "component=kube-apiserver")["items"]


def expiry_of(encoded_certificate):
    return x509.load_pem_x509_certificate(base64.b64decode(encoded_certificate)).not_valid_after_utc


def restarts(pod):
    return pod["status"]["containerStatuses"][0]["restartCount"]


def test_a_burst_survives_a_killed_leader_and_a_restarted_api_server(tenant):
    tenant.kubectl("create", "quota", "gpus", f"--hard=limits.nvidia.com/gpumem={QUOTA_SLICES * SLICE_MIB}")
    gate = {"schedulingGates": [{"name": "test"}]}
    names = [f"pod-{number}" for number in range(QUOTA_SLICES + 6)]
    assert tenant.create(*(lab.manifest(name, container(gpumem=SLICE_MIB), **gate) for name in names)).status == 0
    (leader,) = lab.eventually(lambda: schedulers("leader"))
    (api_server,) = api_servers()

    def release(some):
        lab.eventually(
            lambda: (
                not tenant.attempt(
                    "patch", "pod", *some, "--type=merge", "-p", '{"spec":{"schedulingGates":null}}'
                ).status
            )
        )

    with ThreadPoolExecutor() as pool:
        for some, victim in ((names[:15], leader), (names[15:], api_server)):
            release(some[:3])
            lab.eventually(lambda name=some[0]: tenant.pods()[name]["spec"].get("nodeName"))
            releasing = pool.submit(release, some[3:])
            lab.kill(victim)
            releasing.result()
    # The last pods can be released before the kill lands, and then nothing has waited for the API server yet.
    lab.eventually(lambda: restarts(api_servers()[0]) > restarts(api_server))
    tenant.wait_for(QUOTA_SLICES, seconds=240)

    pods = [read_pod(item) for item in tenant.pods().values()]
    granted = Counter(part.uuid for pod in pods if pod.node for part in pod.grant["main"])
    capacity = {card.uuid: card.memory_mib for item in lab.get("nodes")["items"] for card in read_node(item).cards}
    assert [uuid for uuid, slices in granted.items() if slices * SLICE_MIB > capacity[uuid]] == []
    assert (granted.total(), len(tenant.pods("Pending"))) == (QUOTA_SLICES, 6)


@pytest.mark.extended
def test_other_values_roll_out_and_certificates_rotate_while_pods_keep_being_admitted(tenant):
    values = {
        "scheduler": {"overwriteEnv": "true", "admissionWebhook": {"certificateLifetimeSeconds": 30}},
        "resourceMem": "example.com/memory",
        "devices": {"nvidia": {"memoryFactor": 1024}},
        "devicePlugin": {"deviceMemoryScaling": 2},
    }
    probe, refusals, done = json.dumps(lab.manifest("probe", container(gpu=1))), [], threading.Event()

    def keep_asking():
        while not done.is_set():
            if (result := tenant.attempt("create", "--dry-run=server", "-f", "-", stdin=probe)).status:
                refusals.append(result.output)
            time.sleep(0.2)

    def certificate():
        return lab.get("secret", "-n", "hami-system", "hami-scheduler-tls")["data"]["tls.crt"]

    asker = threading.Thread(target=keep_asking)
    asker.start()
    try:
        result = lab.playbook("site", hami_values=values)
        assert result.says("Smoke Job on worker-1, worker-2: Test PASSED"), result.output
        assert result.says("Tesla T4 (30720 MiB)")
        seen = set()
        lab.eventually(lambda: seen.add(certificate()) or len(seen) > 2)
        replicas = schedulers()
        assert {pod["spec"]["nodeName"] for pod in replicas} == set(lab.WORKERS)
        assert {status["restartCount"] for pod in replicas for status in pod["status"]["containerStatuses"]} == {0}
        assert "void" in tenant.kubectl("run", "plain", "--image=plain", "--dry-run=server", "-oyaml")
        assert lab.playbook("site").status == 0
    finally:
        done.set()
        asker.join()
    assert refusals == []
    # The short-lived certificates that were already issued are served first.
    lab.eventually(lambda: expiry_of(certificate()) > datetime.now(UTC) + timedelta(days=30))
