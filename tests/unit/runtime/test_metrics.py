from prometheus_client.parser import text_string_to_metric_families

from hami.model.vocabulary import STANDARD
from hami.scheduler.metrics import render_metrics
from tests.support.objects import T4, container, node, pod, quota

MIB = 1 << 20


def scrape(site, ledger, *, with_legacy):
    text = site.run(
        render_metrics(ledger, STANDARD, with_legacy=with_legacy, version="1", certificate_expiry=5)
    ).decode()
    return {
        family.name: [(one.labels, one.value) for one in family.samples]
        for family in text_string_to_metric_families(text)
    }


def test_metrics_have_hamis_names_labels_and_units(site_of):
    site = site_of(node("n1", T4), quota("q", gpumem=8000))
    site.schedule(pod("web", container("proxy"), container(gpumem=3072, gpucores=30)))
    found = scrape(site, site.ledger, with_legacy=True)
    card = {"node": "n1", "device_uuid": T4.uuid, "device_index": "0", "device_type": T4.model, "zone": "vGPU"}
    old = {"nodeid": "n1", "deviceuuid": T4.uuid, "deviceidx": "0", "zone": "vGPU"}
    tenant = {
        "namespace": "team",
        "node": "n1",
        "pod": "web",
        "container_index": "1",
        "device_uuid": T4.uuid,
        "zone": "vGPU",
    }
    old_tenant = {
        "podnamespace": "team",
        "nodename": "n1",
        "podname": "web",
        "containeridx": "1",
        "deviceuuid": T4.uuid,
    }
    expected = {
        "hami_gpu_memory_limit_bytes": (card, 15360 * MIB),
        "hami_gpu_core_limit_ratio": (card, 100),
        "hami_gpu_memory_allocated_bytes": (card | {"device_cores": "100"}, 3072 * MIB),
        "hami_gpu_core_allocated_ratio": (card, 30),
        "hami_gpu_shared_count": (card, 1),
        "hami_node_gpu_overview": (card | {"device_cores": "100", "device_memory_limit": "15360"}, 3072 * MIB),
        "hami_node_gpu_memory_allocated_ratio": (card, 0.2),
        "hami_vgpu_memory_allocated_bytes": (tenant, 3072 * MIB),
        "hami_vgpu_core_allocated_ratio": (tenant, 30),
        "hami_resource_quota_limit": ({"namespace": "team", "quota_name": "nvidia.com/gpumem", "zone": "vGPU"}, 8000),
        "GPUDeviceMemoryAllocated": (old | {"devicetype": T4.model, "devicecores": "100"}, 3072 * MIB),
        "nodeGPUMemoryPercentage": (old, 0.2),
        "vGPUCoreAllocated": (old_tenant | {"zone": "vGPU"}, 30),
    }
    assert {name: found[name] for name in expected} == {name: [sample] for name, sample in expected.items()}
    used = {"quotanamespace": "team", "quotaName": "nvidia.com/gpumem", "limit": "8000", "zone": "vGPU"}
    assert (used, 3072) in found["QuotaUsed"]


def test_a_follower_reports_only_itself(site_of):
    found = scrape(site_of(node("n1", T4)), None, with_legacy=False)
    assert [name for name, samples in found.items() if samples] == [
        "hami_build_info",
        "hami_webhook_certificate_expiry_seconds",
    ]
    assert "QuotaUsed" not in found
