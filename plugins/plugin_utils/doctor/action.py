"""What the actions that diagnose have in common."""

from dataclasses import asdict, replace
from typing import Any

from ..action import ControllerAction
from ..checks.finding import stop_on
from ..checks.variables import check_host_variables
from ..settings import PREFIX, declared_variables
from ..site.helm import check_values
from ..site.hosts import Host, read_host
from ..text import listed
from .facts import Facts
from .redaction import redacted, scrubbed
from .snapshot import Snapshot
from .storage import load, rebuild
from .taking import take, without_cluster


class ExaminingAction(ControllerAction):
    """Runs on localhost, after the role hami.gpu.examine has run on the nodes, if there are any."""

    def snapshot(self, pod: str = "") -> Snapshot:
        if path := self.settings.everything["snapshot"]:
            return load(path)
        snapshot = take(lambda: self.cluster, self._from_the_hosts(), pod)
        if snapshot.cluster.release or not self.settings.values:
            return snapshot
        check_values(self.settings.values, self.settings.simulates)
        return replace(snapshot, variables={**snapshot.variables, "hami_values": redacted(self.settings.values)})

    def _from_the_hosts(self) -> Snapshot:
        gpu_hosts, npu_hosts = (self.variables["groups"].get(group, ()) for group in ("gpu_nodes", "npu_nodes"))
        hosts, facts, silent = {}, {}, dict[str, list[str]]()
        for name in map(str, dict.fromkeys([*gpu_hosts, *npu_hosts])):
            variables = self.variables["hostvars"][name]
            own = self.our_variables_in(variables)
            stop_on(check_host_variables(name, own, self.hami_variables))  # It may be the kubeconfig.
            node = variables.get("__hami_node", {})
            if "facts" in node:
                hosts[name] = rebuild(Host, redacted(asdict(read_host(node["snapshot"]))))
                facts[name] = rebuild(Facts, redacted(node["facts"]))
            else:
                silent.setdefault(_why_silent(node), []).append(name)
        unseen = [f"the driver, runtime and containers of {listed(names)}: {why}" for why, names in silent.items()]
        if not (gpu_hosts or npu_hosts):
            unseen.append("the nodes' drivers, runtimes and containers: the inventory has no gpu_nodes or npu_nodes")
        only_npus = sorted(set(map(str, npu_hosts)) - set(gpu_hosts))
        return without_cluster(
            variables=self._variables(), hosts=hosts, facts=facts, npu_hosts=only_npus, unseen=unseen
        )

    def _variables(self) -> Any:
        """Those that were given, but for the controller's own paths, and the values, which a release overrides."""
        options = declared_variables()
        private = {name for name, option in options.items() if option["type"] == "path" or option.get("no_log")}
        kept = self.hami_variables.keys() - private - {"hami_values"}
        return redacted({name: self.settings.everything[name.removeprefix(PREFIX)] for name in sorted(kept)})


def _why_silent(result: Any) -> str:
    if result.get("unreachable"):
        return "unreachable"
    return scrubbed(str(result.get("msg") or "left out of the run"))
