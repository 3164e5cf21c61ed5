"""Reading the nodes and the product's own metrics."""

import ast

from prometheus_client.parser import text_string_to_metric_families

from tests.support import lab

from .audit import Card
from .shapes import REPORTS

_FOLDERS = "/usr/local/vgpu /var/run/cdi /etc/cdi /var/lib/kubelet/device-plugins"
_PROCESSES = r"""
for pid in $(pgrep --full '^[^ ]*python3 -m hami[.](agent|scheduler) '); do
  echo $(cut -d '' -f 3 /proc/$pid/cmdline | tr -d '\0') $pid $(ls /proc/$pid/fd | wc -l) $(ps -o rss=,nlwp= $pid)
done
"""
_LEDGER = ("hami_gpu_memory_allocated_bytes", "hami_gpu_core_allocated_ratio", "hami_gpu_shared_count")
_PORTS = {"hami-scheduler": 9395, "hami-device-plugin": 9394}


def cards():
    query = "nvidia-smi --query-gpu=uuid,index,memory.total,memory.reserved --format=csv,noheader,nounits"
    rows = ((node, *line.split(", ")) for node in lab.WORKERS for line in lab.ssh(node, query).splitlines())
    return {uuid: Card(node, f"nvidia{index}", *map(int, memory)) for node, uuid, index, *memory in rows}


def host_files():
    listing = f"find {_FOLDERS} -mindepth 1 -maxdepth 2 2>/dev/null || true"
    return {f"{node}:{path}" for node in lab.WORKERS for path in lab.ssh(node, listing).split()}


def take_reports():
    script = f"cat {REPORTS}/lines 2>/dev/null; rm -rf {REPORTS}"
    return [ast.literal_eval(line) for node in lab.WORKERS for line in lab.ssh(node, script).splitlines()]


def process_sizes():
    rows = ((node, *line.split()) for node in lab.WORKERS for line in lab.ssh(node, _PROCESSES).splitlines())
    return {
        f"{program} on {node} (PID {pid})": {"MiB": int(kib) / 1024, "open files": int(files), "threads": int(threads)}
        for node, program, pid, files, kib, threads in rows
    }


def our_pods():
    return lab.get("pods", "-n", "hami-system", "-l", f"app.kubernetes.io/component in ({','.join(_PORTS)})")["items"]


def metrics():
    samples = []
    for pod in our_pods():
        port = _PORTS[pod["metadata"]["labels"]["app.kubernetes.io/component"]]
        path = f"/api/v1/namespaces/hami-system/pods/{pod['metadata']['name']}:{port}/proxy/metrics"
        for family in text_string_to_metric_families(lab.kubectl("get", "--raw", path)):
            samples += family.samples
    return samples


def leaks(files_before, files, samples, uuids):
    """What a cluster with no GPU pod should not have."""
    ledger = [sample for sample in samples if sample.name in _LEDGER]
    return [
        *(f"{path} is left behind" for path in sorted(files - files_before)),
        *(f"the ledger lacks {uuid}" for uuid in uuids - {sample.labels["device_uuid"] for sample in ledger}),
        *(
            f"{sample.name}{sample.labels} is still {sample.value}"
            for sample in samples
            if "pod" in sample.labels or (sample in ledger and sample.value)
        ),
    ]
