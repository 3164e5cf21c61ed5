from dataclasses import replace

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.checks.finding import Finding
from ansible_collections.hami.gpu.plugins.plugin_utils.doctor import diagnosis
from ansible_collections.hami.gpu.plugins.plugin_utils.doctor.facts import Container
from ansible_collections.hami.gpu.plugins.plugin_utils.doctor.suspects import MOST_LOGS
from ansible_collections.hami.gpu.plugins.plugin_utils.doctor.wording import describe
from ansible_collections.hami.gpu.plugins.plugin_utils.site.cluster import ApiRefusal
from tests.support import faults, objects
from tests.support.examined import GRANT, LIMITED, OURS, SLICE, Site
from tests.support.faults import FAULTS
from tests.support.objects import A100, T4

# They tell of what is to come, and so follow not-installed.
AFTER_NOT_INSTALLED = ("no-gpu-nodes", "plugin-in-use", "other-plugin")


@pytest.fixture
def site():
    return Site()


@pytest.mark.parametrize("kind", FAULTS)
def test_each_fault_is_named_first_and_not_before_it_is_caused(kind, site):
    assert site.found() == []
    FAULTS[kind](site)
    found = site.found()
    assert found[kind in AFTER_NOT_INSTALLED] == kind, found
    assert site.writes == []


@pytest.mark.parametrize(
    "kind",
    [
        *("no-gpu", "module-unloaded", "secure-boot", "card-lost", "operator-driver-failing", "runtime-unusable"),
        *("node-not-ready", "cdi-spec-missing", "node-tainted", "simulator-failing", "two-plugins"),
        *("scheduler-failing", "scheduler-down", "release-incomplete", "npu-driver-image", "npu-hccn"),
    ],
)
def test_consequences_are_left_out_and_point_at_their_cause(kind, site):
    FAULTS[kind](site)
    result = site.diagnosis()
    assert {problem.id for problem in result.findings} == {kind}
    assert {problem.follows for problem in result.consequences} == {kind}


def test_a_fault_hides_nothing_on_another_node_nor_an_unrelated_one():
    site = Site(2)
    faults.module_unloaded(site)
    site.crash(site.objects[f"/api/v1/namespaces/{OURS}/pods/agent-n2"])
    faults.scheduler_down(site)
    assert site.found() == ["module-unloaded", "agent-failing", "scheduler-down"]


HARMLESS = {
    "the Operator": faults.add_operator,
    "NPUs": faults.add_npus,
    "NPUs alone": lambda site: (
        faults.add_npus(site),
        faults.uninstall(site),
        site.remove(site.node),
        site.hosts.pop("n1"),
    ),
    "simulated GPUs": faults.simulate,
    "a node that its admin cordoned": lambda site: site.node["spec"].update(unschedulable=True),
    "a lost setting that nothing needs": lambda site: site.change_host(lost_at_restart=("nri",)),
    "no SSH": lambda site: site.hosts.clear(),
    "other values in the run": lambda site: site.variables.update(
        hami_values={"resourceName": "a/b"}, hami_simulate=True
    ),
    "another namespace in the run": lambda site: site.variables.update(hami_namespace="elsewhere"),
    "Secure Boot with a signed module": lambda site: site.change_facts(has_secure_boot=True),
    "a young certificate": lambda site: faults.add_certificate(site, 240, 125),
    "a short-lived certificate": lambda site: faults.add_certificate(site, 1, 1),
    "a vendor's patch version": lambda site: faults.set_kube_scheduler(site, "v1.34.0-eks-1"),
    "a ledger of live pods": lambda site: setattr(
        site, "metrics", 'hami_vgpu_memory_allocated_bytes{namespace="team",pod="app"} 1'
    ),
    "a filtered card": lambda site: (
        faults.node_config(site, '{"nodeconfig": [{"name": "n1", "filterdevices": {"index": [1]}}]}'),
        site.change_facts(cards=[T4.uuid, A100.uuid]),
    ),
    "NVIDIA's plugin on its own node": lambda site: (
        site.put("/api/v1/nodes", objects.node("n2", allocatable=1)),
        site.add_operand("nvidia-device-plugin-daemonset", nodeName="n2"),
    ),
    "a validator that waits for a plugin": lambda site: site.hold_in_init(
        site.add_operand("nvidia-operator-validator"), "plugin-validation"
    ),
    "a new pod": lambda site: site.leave_pending(site.app),
    "a starting pod": lambda site: site.block(site.app, "ContainerCreating"),
    "a user's own bug": lambda site: site.crash(site.app, "x509: certificate signed by unknown authority"),
    "a user's own image": lambda site: site.block(site.app, "ErrImagePull"),
    "a user's pod labelled as ours": lambda site: site.crash(
        site.add_pod("mimic", labels={"app.kubernetes.io/component": "hami-scheduler"})
    ),
    "an event from before a pod started": lambda site: site.add_event(
        "Pod", site.app, "Failed", "unresolvable CDI devices management.nvidia.com/gpu"
    ),
    "a finished pod's grant": lambda site: [
        site.add_pod(f"done-{n}", SLICE, grant=GRANT).update(status={"phase": "Succeeded"}) for n in range(20)
    ],
    "a variable that the webhook ignores": lambda site: faults.set_variable(site.app, "CUDA_DISABLE_CONTROL", "true"),
    "no shim on a card of its own": lambda site: (
        site.app["spec"].update(containers=[objects.container(gpu=1, gpumem=15360, gpucores=100)]),
        faults.set_variable(site.app, "CUDA_DISABLE_CONTROL", "true"),
        site.see(site.app, replace(LIMITED, is_preloaded=False)),
    ),
    "a node agent": lambda site: site.see(
        site.add_pod("exporter", volumes=[{"hostPath": {"path": "/"}}]), Container(cards=2)
    ),
    "a sidecar with no card": lambda site: site.see(site.add_pod("plain"), Container()),
    "a pod that is asked about": lambda site: setattr(site, "asked_for", "team/app"),
}


@pytest.mark.parametrize("change", HARMLESS)
def test_what_only_looks_like_a_fault_has_no_finding(change, site):
    HARMLESS[change](site)
    result = site.diagnosis()
    assert (result.findings, result.consequences) == ([], [])


def test_a_users_mistake_fails_the_run_only_when_that_pod_is_asked_about(site):
    faults.pod_no_room(site)
    site.add_event("Pod", site.objects["/api/v1/namespaces/team/pods/late"], "FilteringFailed", "512 MiB fits now.")
    assert not site.diagnosis().is_broken
    site.asked_for = "team/late"
    result = site.diagnosis()
    assert result.is_broken
    assert result.findings[0].evidence.endswith("512 MiB fits now. Held by team/app (1024 MiB on n1).")


def test_a_pod_is_explained_by_its_own_node_alone():
    site = Site(2)
    site.crash(site.objects[f"/api/v1/namespaces/{OURS}/pods/agent-n2"])
    faults.cdi_spec_missing(site)
    faults.webhook_failing(site)
    site.asked_for = "team/app"
    assert site.found() == ["cdi-spec-missing", "cdi-unresolved"]


def test_a_toolkit_that_was_removed_under_its_handler_is_missed(site):
    site.change_host(nvidia_runtime="")
    assert site.found() == ["toolkit-missing"]


def test_a_pod_that_failed_long_ago_breaks_nothing(site):
    faults.cdi_management_device(site)
    site.app["status"]["phase"] = "Failed"
    assert [problem.severity for problem in site.diagnosis().findings] == ["warning"]


def test_the_hosts_are_diagnosed_while_the_cluster_is_down(site):
    faults.cluster_unreadable(site)
    faults.secure_boot(site)
    assert site.found() == ["cluster-unreadable", "secure-boot"]


def test_a_read_that_is_refused_is_named_and_is_no_finding(site):
    site.refusals["/api/v1/events"] = ApiRefusal(403, "events is forbidden")
    site.admitted_to = ApiRefusal(403, "The cluster at fake answered 403: pods is forbidden")
    result = site.diagnosis()
    assert (result.findings, [what.partition(":")[0] for what in result.unseen]) == ([], ["events", "the webhook"])


def test_a_check_that_the_catalogue_lacks_is_still_shown(site, monkeypatch):
    monkeypatch.setattr(diagnosis, "check_site", lambda _: [Finding("brand-new", "n1", "it is odd", "Mend it.")])
    assert describe(site.diagnosis())[1:3] == ["   n1: it is odd", "   Fix: Mend it."]


def test_reads_and_lines_do_not_grow_with_the_cluster():
    sizes = []
    for site in (Site(20), Site(200)):
        for path, pod in list(site.objects.items()):
            if "/pods/agent-" in path:
                site.crash(pod, f"{path} broke")
        lines = describe(site.diagnosis())
        sizes.append((len(site.reads), len(lines)))
        assert sum(path.endswith("/log") for path in site.reads) == MOST_LOGS
    assert sizes[0] == sizes[1]


def test_messages_from_the_cluster_stay_text(site):
    site.crash(site.agent, "\x1b[2J{node} {{ 7 * 7 }}")
    assert "[2J{node} {{ 7 * 7 }}" in (text := "\n".join(describe(site.diagnosis()))) and "\x1b" not in text


@pytest.mark.parametrize("lacking", [{"has_driver": False}, {"has_limits": False}, {"is_preloaded": False}])
def test_each_thing_that_a_container_can_lack_is_noticed(lacking, site):
    site.see(site.app, replace(LIMITED, **lacking))
    assert [problem.subject for problem in site.diagnosis().findings] == ["team/app"]
