import json
from dataclasses import replace

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.release import ReleasePlan
from ansible_collections.hami.gpu.plugins.plugin_utils.settings import read_settings
from ansible_collections.hami.gpu.plugins.plugin_utils.site.helm import Release
from ansible_collections.hami.gpu.plugins.plugin_utils.upgrade import hami_release, stored, takeover
from ansible_collections.hami.gpu.plugins.plugin_utils.upgrade.hami_checks import check_hami
from ansible_collections.hami.gpu.plugins.plugin_utils.upgrade.origin import find_origin
from ansible_collections.hami.gpu.plugins.plugin_utils.upgrade.plan import carrying
from ansible_collections.hami.gpu.plugins.plugin_utils.upgrade.work import Work
from hami.model.cards import REGISTER_ANNOTATION
from hami.model.grants import HAMI_DEVICES_ANNOTATION
from hami.model.vocabulary import STANDARD
from tests.support import stand_in_hami
from tests.support.fake_cluster import FakeCluster
from tests.support.objects import T4, container, node, pod
from tests.support.site import RELEASE, survey

CONFIG_MAPS = "/api/v1/namespaces/kube-system/configmaps"
ON_THE_T4 = {HAMI_DEVICES_ANNOTATION: f"{T4.uuid},NVIDIA,1000,30:;"}


class HamisCluster(FakeCluster):
    def __init__(self, monkeypatch):
        super().__init__()
        objects = json.loads(json.dumps(stand_in_hami.objects("kube-system", "image")))
        self.release = Release("hami", "deployed", "", {}, stand_in_hami.DEFAULTS, objects, 3, "2.7.1")
        for item in json.loads(json.dumps(objects)):
            item["metadata"]["annotations"] = {"meta.helm.sh/release-name": "hami"}
            self.put(self.path_of(item).rpartition("/")[0], item)
        self.scheduler = self.objects[self.path_of(objects[0])]
        monkeypatch.setattr(hami_release, "read_history", lambda *_: [self.release])

    def path_of(self, manifest):
        root = "/api/v1" if manifest["apiVersion"] == "v1" else f"/apis/{manifest['apiVersion']}"
        return f"{root}/namespaces/kube-system/{manifest['kind'].lower()}s/{manifest['metadata']['name']}"

    def hami(self, **changes):
        self.release = replace(self.release, **changes)
        return hami_release.find_hami(self)


@pytest.fixture
def cluster(monkeypatch):
    return HamisCluster(monkeypatch)


def refusals(hami, *pods, variables=None, **node_options):
    nodes = {"n1": node("n1", *node_options.pop("cards", [T4]), **node_options)}
    site = carrying(survey(variables=variables, nodes=nodes, workloads=list(pods)), hami.split.carried)
    return [(finding.id, finding.subject) for finding in check_hami(hami, site)]


def running(name, annotations=ON_THE_T4, **amounts):
    return pod(name, container(gpu=1, gpumem=1000, **amounts), annotations=annotations, nodeName="n1")


def test_values_are_carried_but_no_image_and_cards_reach_containers_as_before(cluster):
    scheduler = {"admissionWebhook": {"failurePolicy": "Ignore"}, "kubeScheduler": {"image": {"tag": "v1.30.0"}}}
    values = {"global": {"imageTag": "v2.7.1"}, "scheduler": scheduler, "devicePlugin": {"deviceSplitCount": 20}}
    split = cluster.hami(values=values).split
    plugin = {"deviceSplitCount": 20, "deviceListStrategy": "envvar", "runtimeClassName": ""}
    assert split.carried["devicePlugin"] == plugin
    assert "v1.30.0" not in str(split.carried)
    assert {"global.imageTag", "scheduler.admissionWebhook.failurePolicy", "scheduler.kubeScheduler.image"} <= {
        *split.dropped
    }


def test_config_maps_edited_in_place_win_over_the_values_and_are_kept_for_the_way_back(cluster):
    edited = {"config.json": '{"nodeconfig": []}', "device-config.yaml": "nvidia: {defaultMemory: 4000}\nhygon: {}"}
    cluster.objects[f"{CONFIG_MAPS}/hami-device-plugin"]["data"] = edited
    hami = cluster.hami()
    assert hami.split.carried["devices"] == {"nvidia": {"defaultMemory": 4000}}
    assert hami.split.carried["devicePlugin"]["nodeConfiguration"]["config"] == edited["config.json"]
    assert hami.way_back().patches[f"{CONFIG_MAPS}/hami-device-plugin"] == {"data": edited}


def test_carried_values_stay_beneath_the_inventorys(cluster):
    stored.write_carried_values(cluster, "hami-system", {"devicePlugin": {"deviceSplitCount": 4, "libPath": "/x"}})
    settings = read_settings({"hami_values": {"devicePlugin": {"deviceSplitCount": 8}}})
    expected = {"devicePlugin": {"deviceSplitCount": 8, "libPath": "/x"}}
    assert stored.with_carried_values(cluster, settings).values == expected


@pytest.mark.parametrize(("text", "why"), [("{", "cannot be read"), ('{"version":2,"content":{}}', "version 2")])
def test_carried_values_that_cannot_be_read_are_not_passed_over(cluster, text, why):
    cluster.objects[stored.carried_path("hami-system")] = {"data": {"values.json": text}}
    with pytest.raises(SiteError, match=why):
        stored.with_carried_values(cluster, read_settings({}))


def test_a_plain_cluster_passes_in_both_of_hamis_formats(cluster):
    old = {REGISTER_ANNOTATION: f"{T4.uuid},10,15360,100,NVIDIA-Tesla T4,0,true,0,hami-core:"}
    pods = (running("a"), running("b"), pod("waiting", container(gpu=1)))
    assert refusals(cluster.hami(), *pods) == refusals(cluster.hami(), *pods, cards=[], annotations=old) == []


@pytest.mark.parametrize(
    ("changes", "kind"),
    [
        ({"app_version": "2.6.1"}, "hami-version"),
        ({"app_version": "2.11.0"}, "hami-version"),
        ({"status": "pending-upgrade"}, "hami-busy"),
        ({"values": {"devicePlugin": {"gdsEnabled": True}}}, "hami-value"),
    ],
)
def test_a_release_that_we_cannot_replace_is_refused(cluster, changes, kind):
    assert [found for found, _ in refusals(cluster.hami(**changes))] == [kind]


@pytest.mark.parametrize(
    ("pods", "options", "expected"),
    [
        ([], {"annotations": {"hami.io/node-register-Ascend910B": "[]"}}, ("hami-vendor", "n1")),
        ([], {"annotations": {"hami.io/node-dcu-register": ""}}, ("hami-vendor", "n1")),
        ([], {"cards": [replace(T4, mode="mig")]}, ("hami-mode", "n1")),
        ([running("a")], {"cards": [replace(T4, slots=20)]}, ("hami-slots", "n1")),
        ([running("a", gpucores=150)], {}, ("hami-pod", "pod team/a")),
        ([running("a", annotations={})], {}, ("hami-pod-uncounted", "pod team/a")),
        ([running("a"), running("b", priority=0)], {}, ("hami-priority", f"card {T4.uuid}")),
    ],
)
def test_what_we_lack_is_refused_by_name(cluster, pods, options, expected):
    assert refusals(cluster.hami(), *pods, **options) == [expected]


def test_hami_that_helm_does_not_own_alone_is_left_to_its_tool(cluster):
    cluster.scheduler["metadata"]["labels"]["helm.toolkit.fluxcd.io/name"] = "hami"
    with pytest.raises(SiteError, match="managed by Flux"):
        cluster.hami()
    with pytest.raises(SiteError, match="part of the chart platform"):
        cluster.hami(chart="platform")
    del cluster.scheduler["metadata"]["annotations"]
    with pytest.raises(SiteError, match="belongs to no Helm release"):
        cluster.hami()


def test_hami_is_the_origin_until_its_migration_is_finished(cluster):
    nodes = {"n1": node("n1", T4)}
    origin = find_origin(cluster, survey(nodes=nodes, release=cluster.release))
    upgrade = origin.route(cluster, ReleasePlan("it is not installed", {"wanted": 1}, {}, "chart"))
    assert (upgrade.route, upgrade.stages, upgrade.left) == ("from_hami", [{"wanted": 1}], [])
    assert origin.survey.settings.values == upgrade.carried == cluster.hami().split.carried
    with pytest.raises(SiteError, match="Both HAMi and our release"):
        find_origin(cluster, survey(nodes=nodes, release=RELEASE))
    stored.write_way_back(cluster, "hami-system", cluster.hami().way_back())
    resumed = find_origin(cluster, survey(nodes=nodes, release=RELEASE))
    assert (resumed.is_hami, resumed.hami, resumed.carried) == (True, None, {})


def test_hamis_certificate_survives_a_rollback_that_deletes_ours_of_the_same_name(cluster, monkeypatch):
    secrets = "/api/v1/namespaces/kube-system/secrets"
    metadata = {"name": "hami-scheduler-tls", "namespace": "kube-system"}
    cluster.put(secrets, {"metadata": metadata, "type": "Opaque", "data": {"tls.key": "a2V5"}})
    way_back = cluster.hami().way_back()
    cluster.scheduler["metadata"]["generation"] = 1
    cluster.scheduler["status"] = dict.fromkeys(
        ("observedGeneration", "replicas", "updatedReplicas", "availableReplicas"), 1
    )
    monkeypatch.setattr(takeover, "pause_admission", lambda *_: None)
    monkeypatch.setattr(takeover.helm, "read_history", lambda *_: [cluster.release])
    monkeypatch.setattr(takeover.helm, "manage", lambda *_, **__: cluster.objects.pop(f"{secrets}/hami-scheduler-tls"))
    takeover.give_back(Work(cluster, read_settings({"hami_namespace": "kube-system"}), print), way_back, STANDARD)
    assert [secret["data"] for secret in cluster.items(secrets)] == [{"tls.key": "a2V5"}]
