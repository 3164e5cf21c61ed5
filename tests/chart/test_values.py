"""The chart's values under plain Helm 3 and 4. Needs no cluster."""

import json
import os
import re
import shutil
from pathlib import Path

import msgspec
import pytest
import yaml

from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from ansible_collections.hami.gpu.plugins.plugin_utils.paths import CHART
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.merging import merged
from ansible_collections.hami.gpu.plugins.plugin_utils.site.helm import check_values
from ansible_collections.hami.gpu.plugins.plugin_utils.site.value_rules import judge_values
from hami.agent.settings import Values
from tests.support.chart import IMAGES, OPENSHIFT, Refused, helm, nested, render
from tests.support.site import DEFAULTS

CORPUS = os.environ.get("HAMI_CORPUS")
SCHEMA = json.loads((CHART / "values.schema.json").read_text())
AGENT, SCHEDULER = ("DaemonSet", "hami-device-plugin"), ("Deployment", "hami-scheduler")
both_helms = pytest.mark.parametrize("major", [3, 4])


def leaves(schema=SCHEMA, name=""):
    """Each value's schema, by dotted key."""
    while reference := schema.get("$ref") or schema.get("allOf", [{}])[0].get("$ref"):
        schema = SCHEMA["definitions"][reference.rpartition("/")[2]]
    if "properties" not in schema:
        return {name: schema}
    inner = (leaves(part, f"{name}.{key}".lstrip(".")) for key, part in schema["properties"].items())
    return {key: leaf for found in inner for key, leaf in found.items()}


def default_of(key):
    value = DEFAULTS
    for part in key.split("."):
        value = value.get(part) if isinstance(value, dict) else None
    return value


def another(key, schema):
    """A valid value that is not the default."""
    samples = {
        "gpuSchedulerPolicy": "numa",
        "selinux.type": "other_t",
        "libPath": "/opt/vgpu",
        "maxUnavailable": 3,
        "nodeCards": {"n": ["T4"]},
        "extraEnvs": [{"name": "A", "value": "b"}],
    }
    for ending, sample in samples.items():
        if key.endswith(ending):
            return sample
    default = default_of(key)
    if "enum" in schema:
        return next(one for one in schema["enum"] if one != default)
    kind = schema["type"] if isinstance(schema["type"], str) else schema["type"][0]
    if kind in ("integer", "number"):
        return default + 1
    text = next(one for one in ("other", "/other", "other.io/a") if re.search(schema.get("pattern", ""), one))
    item = {"key": "other"} if schema.get("items") == {"type": "object"} else text
    return {"boolean": not default, "string": text, "array": [item], "object": {"other": "a"}}[kind]


LEAVES = leaves()
REFUSED = [key for key, schema in LEAVES.items() if "enum" in schema.get("if", {}) and default_of(key) is None]
# Every key inside these is refused.
CLOSED = ("scheduler.patch", "scheduler.admissionWebhook.objectSelector")
HONOURED = {key: schema for key, schema in LEAVES.items() if "enum" not in schema.get("if", {}) and key not in CLOSED}
# What a value needs to be on before it matters.
SWITCHES = {
    "mockDevicePlugin.": {"mockDevicePlugin": {"enabled": True}},
    "prometheus.": {"prometheus": {"enabled": True}},
    "selinux.": {"selinux": {"enabled": True}},
    "openshift.": {"platform": {"openshift": True}},
    "devicePlugin.gpuOperatorToolkitReady.": nested("devicePlugin.gpuOperatorToolkitReady.enabled", True),
}


def agent_values(objects):
    command = objects[AGENT]["spec"]["template"]["spec"]["containers"][0]["command"]
    given = next(word for word in command if word.startswith("--values="))
    return msgspec.json.decode(given.removeprefix("--values="), type=Values)


def names(message, key):
    """Helm gives a path, or the last name and its parent."""
    *parents, last = key.split(".")
    path = "".join(f"/{part}" for part in parents)
    return f"'{path}/{last}'" in message or re.search(rf"'{path}': .*'{last}'", message)


@pytest.fixture
def helm_on_path(monkeypatch):
    monkeypatch.setenv("PATH", str(helm(3).parent), prepend=os.pathsep)


@pytest.mark.parametrize("key", HONOURED)
def test_no_value_is_taken_and_ignored(key):
    switches = (on for prefix, on in SWITCHES.items() if key.startswith(prefix) and not key.endswith(".enabled"))
    base = next(switches, {})
    assert render(merged(base, nested(key, another(key, HONOURED[key])))) != render(base)


@both_helms
def test_helm_and_site_name_every_refused_value_in_one_message(major):
    keys = [*REFUSED, "scheduler.patch.runAsUser", "devices.ascend.enabled", "dcuResourceName", "scheduler.replica"]
    values = nested("devicePlugin.image.repository", "mirror/projecthami/hami")
    for key in keys:
        values = merged(values, nested(key, "asked"))
    keys.append("devicePlugin.image")
    with pytest.raises(Refused) as refusal:
        render(values, major)
    assert [key for key in keys if not names(str(refusal.value), key)] == []
    assert sorted(judge_values(values)[1]) == sorted(keys)


@both_helms
def test_a_value_that_says_what_is_true_anyway_changes_nothing(major):
    values = {}
    for key in REFUSED:
        values = merged(values, nested(key, LEAVES[key]["if"]["enum"][-1]))
    assert judge_values(values)[1] == {}
    objects, plain = render(values, major), render({}, major)
    # All that is left of maxSurge: 0 is the API server's own default.
    assert objects[AGENT]["spec"].pop("updateStrategy") == {"rollingUpdate": {"maxSurge": 0}}
    assert objects == plain


@both_helms
def test_an_empty_value_is_refused_by_name_or_harmless(major):
    keys = [key for key in HONOURED if default_of(key) is not None and ".image." not in key]
    values = {}
    for key in keys:
        values = merged(values, nested(key, None))
    taken, problems = judge_values(values)
    with pytest.raises(Refused) as refusal:
        render(values, major)
    assert "devicePlugin.deviceSplitCount" in problems
    assert [key for key in problems if not names(str(refusal.value), key)] == []
    for switch in ({}, *SWITCHES.values()):
        objects = render(merged(taken, switch), major)
        assert "no value" not in str(objects)
        assert "nil" not in str(objects)
        assert agent_values(objects).nvidia_hook_path == DEFAULTS["devicePlugin"]["nvidiaHookPath"]


@pytest.mark.usefixtures("helm_on_path")
def test_site_gives_one_message_for_unknown_refused_and_invalid_values():
    with pytest.raises(SiteError) as error:
        check_values({"scheduler": {"replica": 1, "leaderElect": False, "replicas": 0}}, simulates=False)
    for part in ("scheduler.replica: ", "did you mean replicas?", "scheduler.leaderElect: ", "/scheduler/replicas"):
        assert part in str(error.value)
    check_values({"devicePlugin": {"runtimeClassName": "", "deviceListStrategy": "cdi-cri"}}, simulates=False)


@both_helms
def test_the_values_of_the_openshift_guide(major):
    objects = render(OPENSHIFT, major, version="v1.31.6+a4b2c1d")
    assert objects[AGENT]["spec"]["template"]["spec"]["nodeSelector"] == {"nvidia.com/gpu.present": "true"}
    assert agent_values(objects).nvidia_driver_root == "/run/nvidia/driver"
    containers = objects[SCHEDULER]["spec"]["template"]["spec"]["containers"]
    assert containers[1]["image"] == "registry.k8s.io/kube-scheduler:v1.31.6"


@pytest.mark.parametrize(
    ("key", "value", "rolled"),
    [
        ("devicePlugin.nodeConfiguration.config", '{"nodeconfig": []}', [AGENT]),
        ("devicePlugin.deviceSplitCount", 3, [AGENT]),
        ("schedulerName", "other", [SCHEDULER]),
        ("resourceMem", "a.io/memory", [AGENT, SCHEDULER]),
        ("devicePlugin.service.type", "NodePort", []),
        ("devicePlugin.updateStrategy.type", "OnDelete", []),
    ],
)
def test_pods_roll_when_their_own_configuration_changes(key, value, rolled):
    before, after = render({}), render(nested(key, value))
    pods = (AGENT, SCHEDULER)
    assert [one for one in pods if before[one]["spec"]["template"] != after[one]["spec"]["template"]] == rolled


def test_users_labels_stay_text_and_leave_the_selectors_alone():
    labels = {"team": "a: b\nc", "app.kubernetes.io/name": "other", "gone": None}
    agent = render({"global": {"labels": labels}})[AGENT]
    expected = {"team": "a: b\nc", **agent["spec"]["selector"]["matchLabels"]}
    assert agent["metadata"]["labels"] == agent["spec"]["template"]["metadata"]["labels"] == expected
    assert expected["app.kubernetes.io/name"] == "hami"


@pytest.fixture
def parent(tmp_path):
    shutil.copytree(CHART, tmp_path / "charts/hami-gpu")
    dependency = {"name": "hami-gpu", "alias": "hami", "version": "*", "condition": "hami.enabled"}
    chart = {"apiVersion": "v2", "name": "parent", "version": "1.0.0", "dependencies": [dependency]}
    (tmp_path / "Chart.yaml").write_text(json.dumps(chart))
    return {"chart": tmp_path, "under": {"hami": IMAGES}}


@both_helms
def test_unknown_globals_pass_only_under_a_parent_chart(major, parent):
    values = {"global": {"domain": "example.com"}}
    assert AGENT in render(values, major, **parent)
    with pytest.raises(Refused, match=r"remove global\.domain"):
        render(values, major)


@pytest.mark.skipif(not CORPUS, reason="HAMI_CORPUS is not set")
@both_helms
def test_each_published_file_installs_once_the_named_keys_are_removed(major, parent):
    paths = sorted(Path(CORPUS, "values").glob("*.yaml"))
    assert paths
    for values in (yaml.safe_load(path.read_text()) for path in paths):
        taken, problems = judge_values(values)
        if problems:
            with pytest.raises(Refused) as refusal:
                render(values, major)
            assert [key for key in problems if not names(str(refusal.value), key)] == []
        assert AGENT in render(taken, major)
        if "hami" in values:
            assert AGENT in render(values["hami"], major)
            assert AGENT in render(values, major, **parent)
