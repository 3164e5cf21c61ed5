"""Whether each host in gpu_nodes can serve GPUs."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from ...module_utils.goals import HANDLER
from ..plan.survey import Survey
from ..site.hosts import Host
from .finding import Finding

_CONFIGURE_BY_HAND = f"Add the {HANDLER} handler in your distribution's own way, then run again."
_NRI_BY_HAND = "Turn NRI on (containerd 1.7 or later) in your distribution's own way, then run again."


def check_hosts(survey: Survey) -> Iterator[Finding]:
    for name, host in survey.hosts.items():
        if name not in survey.node_of_host:
            yield Finding(
                "host-not-in-cluster",
                name,
                "no node of the cluster has this host's boot id",
                "Point hami_kubeconfig at its cluster, start its kubelet, or take it out of gpu_nodes.",
            )
        if host.driver_problem and not survey.simulates:
            yield Finding(
                "driver-missing",
                name,
                f"no working NVIDIA driver: {host.driver_problem.rstrip('.')}",
                "Install the driver and reboot until nvidia-smi lists the cards, or take the host out of gpu_nodes. "
                "A cluster with no GPU can have simulated ones: set hami_simulate.",
            )
        yield from _check_runtime(name, host, survey.simulates)
    if len(roots := {host.kubelet_root for host in survey.hosts.values()}) > 1:
        yield Finding(
            "kubelet-roots-differ",
            "gpu_nodes",
            f"the kubelets use different root directories ({', '.join(sorted(roots))})",
            "Give them one --root-dir.",
        )


def _check_runtime(name: str, host: Host, simulates: bool) -> Iterator[Finding]:
    if host.runtime_problem:
        yield Finding(
            "runtime-unusable",
            name,
            host.runtime_problem,
            "Start the kubelet and containerd. For another runtime or k3s, see 'Without SSH' in docs/install.md.",
        )
    elif simulates:
        if not host.nri_is_on:
            yield from _check_editable(name, host, host.nri_problem, _NRI_BY_HAND)
    elif HANDLER in host.handlers:
        if "nvidia" not in PurePosixPath(binary := host.handlers[HANDLER]).name:
            yield Finding(
                "handler-wrong",
                name,
                f"containerd's {HANDLER} handler runs {binary or 'runc'}",
                "Set its BinaryName to nvidia-container-runtime's path, or remove the handler.",
            )
    elif not host.nvidia_runtime:
        yield Finding(
            "toolkit-missing",
            name,
            "nvidia-container-runtime is not installed",
            "Install the NVIDIA Container Toolkit.",
        )
    else:
        yield from _check_editable(name, host, host.edit_problem, _CONFIGURE_BY_HAND)


def _check_editable(name: str, host: Host, problem: str, remedy: str) -> Iterator[Finding]:
    if host.containerd_service != "containerd.service":
        owner = host.containerd_service or "something other than systemd"
        yield Finding("runtime-managed", name, f"containerd is run by {owner}, which owns its files", remedy)
    elif problem:
        yield Finding("runtime-config", name, problem, remedy)
