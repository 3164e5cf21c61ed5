import json

import pytest

from ansible_collections.hami.gpu.plugins.module_utils.selinux import OUR_DIRECTORY
from ansible_collections.hami.gpu.plugins.plugin_utils.paths import CHART
from ansible_collections.hami.gpu.plugins.plugin_utils.site.value_rules import Split, judge_values, split_values
from tests.support.site import DEFAULTS

HAMI_DEFAULTS = {
    "scheduler": {"kubeScheduler": {"image": {"registry": "hub.example", "repository": "mirror/kube-scheduler"}}},
    "devicePlugin": {"hostNetwork": False, "fromTheFuture": 1},
    "devices": {"kunlun": {"enabled": True}, "ascend": {"enabled": False}},
}


def test_the_charts_own_values_pass_whole():
    assert judge_values(DEFAULTS) == (DEFAULTS, {})


def test_every_problem_is_named_and_the_rest_is_kept():
    plugin = {"deviceSplitcount": 2, "deviceMemoryScaling": None, "hostPID": 1, "enabled": True, "libPath": "/var/lib"}
    taken, problems = judge_values({"devicePlugin": plugin, "global": {"label": {}}, "mluResourceName": "a/b"})
    assert taken == {"devicePlugin": {"enabled": True}, "global": {}}
    assert problems.keys() == {
        *(f"devicePlugin.{key}" for key in plugin.keys() - {"enabled"}),
        "global.label",
        "mluResourceName",
    }
    assert problems["devicePlugin.deviceSplitcount"].endswith("did you mean deviceSplitCount?")


def test_a_migration_carries_what_is_honoured():
    plugin = {"deviceSplitCount": 4, "nvidiaNodeSelector": {"gpu": None, "a.io/b": "c"}, "tolerations": [{"key": "k"}]}
    assert split_values({"devicePlugin": plugin}, HAMI_DEFAULTS) == Split({"devicePlugin": plugin})


def test_a_migration_drops_what_only_hami_needs():
    values = {
        "ignoredByHami": 1,
        "scheduler": {"leaderElect": False, "extender": {"image": {"repository": "mirrored/hami"}}},
        "devicePlugin": {"createRuntimeClass": True, "nvidiaDriverRoot": None, "fromTheFuture": 1},
        "devices": {"kunlun": {"enabled": True}},
    }
    split = split_values(values, HAMI_DEFAULTS)
    assert (split.carried, split.refused) == ({}, {})
    assert sorted(split.dropped) == [
        "devicePlugin.createRuntimeClass",
        "devicePlugin.fromTheFuture",
        "devices.kunlun.enabled",
        "ignoredByHami",
        "scheduler.extender.image",
        "scheduler.leaderElect",
    ]


@pytest.mark.parametrize(
    ("values", "key"),
    [
        ({"devices": {"ascend": {"enabled": True}}}, "devices.ascend.enabled"),
        ({"dra": {"enabled": True}}, "dra.enabled"),
        ({"device-config": {"content": "nvidia: {}"}}, "device-config.content"),
        ({"devicePlugin": {"fromTheFuture": 2}}, "devicePlugin.fromTheFuture"),
        ({"devicePlugin": {"migStrategy": "single"}}, "devicePlugin.migStrategy"),
        (
            {"devicePlugin": {"nodeConfiguration": {"config": '{"nodeconfig": [{"operatingMode" : "mig"}]}'}}},
            "devicePlugin.nodeConfiguration.config",
        ),
    ],
)
def test_a_migration_refuses_to_lose_a_feature(values, key):
    split = split_values(values, HAMI_DEFAULTS)
    assert (split.carried, split.dropped, list(split.refused)) == ({}, {}, [key])


def test_a_migration_completes_a_mirror_and_follows_a_renamed_key():
    values = {"scheduler": {"kubeScheduler": {"image": {"registry": "ours.example"}}}}
    carried = split_values({**values, "devicePlugin": {"nvidianodeSelector": {"a": "b"}}}, HAMI_DEFAULTS).carried
    image = carried["scheduler"]["kubeScheduler"]["image"]
    assert image == {"registry": "ours.example", "repository": "mirror/kube-scheduler"}
    assert carried["devicePlugin"] == {"nvidiaNodeSelector": {"a": "b"}}


def test_the_nodes_and_the_chart_agree_on_which_directories_are_ours():
    schema = json.loads((CHART / "values.schema.json").read_text())
    assert schema["properties"]["devicePlugin"]["properties"]["libPath"]["if"] == {"pattern": OUR_DIRECTORY}


def test_a_key_written_as_for_helms_set_is_explained():
    assert "--set" in judge_values({"devicePlugin.deviceSplitCount": 4})[1]["devicePlugin.deviceSplitCount"]
