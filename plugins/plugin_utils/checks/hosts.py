"""Whether each host in gpu_nodes can serve GPUs."""

import re
from collections.abc import Iterator

from ...module_utils.goals import CDI, DEFAULT, GOALS, HANDLER, NRI, is_nvidias
from ...module_utils.runtime import CRIO
from ..plan.runtime import plan_runtime, wanted_goals
from ..plan.runtime_wishes import RuntimeWishes
from ..plan.survey import Survey
from ..site.hosts import Host
from ..text import listed
from .finding import Finding


def check_hosts(survey: Survey) -> Iterator[Finding]:
    for name, host in survey.hosts.items():
        if name not in survey.node_of_host:
            yield Finding(
                "host-not-in-cluster",
                name,
                "no node of the cluster has this host's boot id",
                "Point hami_kubeconfig at its cluster, start its kubelet, or take it out of gpu_nodes.",
            )
        if host.driver_problem and not (survey.simulates or survey.operator_owns_driver):
            yield Finding(
                "driver-missing",
                name,
                f"no working NVIDIA driver: {host.driver_problem.rstrip('.')}",
                "Install the driver and reboot until nvidia-smi lists the cards, or take the host out of gpu_nodes. "
                "A cluster with no GPU can have simulated ones: set hami_simulate.",
            )
        yield from _check_runtime(survey, name, host)
    yield from _check_busy_nodes(survey)
    if not re.fullmatch(r"((https?|file)://[^\s#]+)?", survey.settings.of(RuntimeWishes).toolkit_repository):
        remedy = "Give an http, https or file address, or leave it empty for the nodes' own sources."
        yield Finding("repository-invalid", "hami_toolkit_repository", "it is not an address", remedy)
    if len(roots := {host.kubelet_root for host in survey.hosts.values() if not host.runtime_problem}) > 1:
        yield Finding(
            "kubelet-roots-differ",
            "gpu_nodes",
            f"the kubelets use different root directories ({', '.join(sorted(roots))})",
            "Give them one --root-dir.",
        )


def _check_runtime(survey: Survey, name: str, host: Host) -> Iterator[Finding]:
    if host.runtime_problem:
        remedy = "Start the kubelet and its runtime. For another runtime, see 'Without SSH' in docs/install.md."
        yield Finding("runtime-unusable", name, host.runtime_problem, remedy)
        return
    if host.runtime.name == CRIO and survey.side_loads:
        found = "CRI-O takes our images only from a registry"
        yield Finding("image-undeliverable", name, found, "Set hami_image_registry or hami_image.")
    if owner := survey.runtime_owner():
        yield from _check_owned_runtime(survey, name, host, owner)
        return
    goals = wanted_goals(survey)
    if HANDLER in goals:
        yield from _check_toolkit(name, host, survey.settings.of(RuntimeWishes))
    # Whether CDI can be had is judged with the injection mode.
    if blocked := [goal for goal in goals if goal in host.obstacles and goal != CDI]:
        kind = "runtime-config" if host.runtime.service else "runtime-managed"
        remedy = f"Give {host.runtime.name} {GOALS[blocked[0]]} by hand, then run again."
        yield Finding(kind, name, host.obstacles[blocked[0]], remedy)


def _check_owned_runtime(survey: Survey, name: str, host: Host, owner: str) -> Iterator[Finding]:
    lacks = {
        NRI: survey.needs.nri and not host.nri_is_on,
        DEFAULT: survey.settings.of(RuntimeWishes).runtime_default and DEFAULT in {*host.edits, *host.obstacles},
    }
    for goal in (goal for goal, is_lacking in lacks.items() if is_lacking):
        found = f"{owner} owns {host.runtime.name}'s files, so they are left alone"
        yield Finding("runtime-managed", name, found, f"Give it {GOALS[goal]} through {owner}, then run again.")


def _check_toolkit(name: str, host: Host, wishes: RuntimeWishes) -> Iterator[Finding]:
    binary = host.handlers.get(HANDLER)
    if binary is not None and not is_nvidias(binary):
        found = f"{host.runtime.name}'s {HANDLER} handler runs {binary or 'runc'}"
        yield Finding("handler-wrong", name, found, "Point it at nvidia-container-runtime, or remove the handler.")
    elif wishes.installs_on(host):
        if not (host.packaging and host.packaging.manager):
            found = "nvidia-container-runtime is not installed, and the node has neither apt nor dnf"
            yield Finding("toolkit-missing", name, found, "Install the NVIDIA Container Toolkit by hand.")
    elif binary is None and not host.nvidia_runtime:
        remedy = "Install the NVIDIA Container Toolkit, or set hami_toolkit_install."
        yield Finding("toolkit-missing", name, "nvidia-container-runtime is not installed", remedy)


def _check_busy_nodes(survey: Survey) -> Iterator[Finding]:
    if survey.drains:
        return
    for name, change in plan_runtime(survey).items():
        if change.packages:
            risk = "installing packages may reload systemd, which takes their devices away"
        elif DEFAULT in change.goals:
            risk = "a new default runtime may be unable to stop them"
        else:
            continue
        if name in survey.node_of_host and (pods := survey.gpu_pods_on(survey.node_of_host[name])):
            found = f"GPU pods run here ({listed(pods)}), and {risk}"
            yield Finding("node-busy", name, found, "Run hami.gpu.rollout, which drains each node first.")
