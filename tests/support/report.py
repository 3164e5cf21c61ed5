"""Small clusters, and their reports."""

from dataclasses import replace

from ansible_collections.hami.gpu.plugins.plugin_utils.doctor.snapshot import Snapshot
from ansible_collections.hami.gpu.plugins.plugin_utils.report.building import build_report
from ansible_collections.hami.gpu.plugins.plugin_utils.report.use import Answers
from ansible_collections.hami.gpu.plugins.plugin_utils.site.snapshot import by_name
from hami.agent.monitor.metrics import GAUGES
from hami.kube.gauges import render_gauges
from hami.model.grants import Slice
from hami.model.vocabulary import MIB
from tests.support import objects
from tests.support.objects import T4, container, pod
from tests.support.site import CLUSTER, RELEASE


def node(name, *cards, amounts=None, cordoned=False, **options):
    made = objects.node(name, *cards, **options)
    made["status"]["allocatable"] |= {"pods": "110", **(amounts or {})}
    made["spec"]["unschedulable"] = cordoned
    return made


def tenant(name, on, mib, cores=0, *, card=T4, namespace="team", **options):
    grant = {"main": (Slice(card.uuid, mib, cores),)}
    made = pod(name, container(gpu=1, gpumem=mib, gpucores=cores), grant=grant, nodeName=on, **options)
    made["metadata"]["namespace"] = namespace
    return made


def metrics(*uses, card=T4, outside=0, over=()):
    """As an agent serves them. Each use is a pod and the MiB that one of its containers holds."""
    on_card = ("node", card.uuid, card.index, card.model)
    samples = [
        ("hami_host_gpu_memory_used_bytes", on_card, (outside + sum(mib for _, mib in uses)) * MIB),
        ("hami_host_gpu_unowned_memory_bytes", on_card, outside * MIB),
    ]
    for name, figures in {"hami_vgpu_memory_used_bytes": uses, "hami_container_memory_over_limit_bytes": over}.items():
        for number, (item, mib) in enumerate(figures):
            labels = (item["metadata"]["namespace"], item["metadata"]["name"], f"container-{number}", 0, card.uuid)
            samples.append((name, labels, mib * MIB))
    return render_gauges(GAUGES, samples, with_legacy=True, version="1").decode()


def snapshot_of(nodes, pods=(), values=None):
    cluster = replace(CLUSTER, nodes=by_name(nodes), release=replace(RELEASE, values=values or {}))
    pods = [{**item, "metadata": {"creationTimestamp": "2027-01-15T08:00:00Z", **item["metadata"]}} for item in pods]
    return Snapshot(1_800_000_000, cluster, pods=pods)


def report_of(nodes, pods=(), *, sizes=(), values=None, **metrics_by_node):
    return build_report(snapshot_of(nodes, pods, values), Answers(metrics_by_node), "test", sizes)
