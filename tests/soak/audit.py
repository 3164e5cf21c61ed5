"""Judges a soak from the pods, the drivers and the containers' own reports. It shares no code with the product."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import median

GRANT = "hami.io/vgpu-grant"
SLOTS, CORES = 10, 100
ALLOWED_GROWTH = {"MiB": 4, "open files": 8, "threads": 4}


@dataclass(frozen=True)
class Card:
    node: str
    device: str
    memory_mib: int
    reserved_mib: int = 0  # The driver keeps this from every program.

    def usable(self, granted_mib):
        return min(granted_mib, self.memory_mib - self.reserved_mib)

    @property
    def capacity(self):
        return Counter(memory=self.memory_mib, cores=CORES, slots=SLOTS)


def is_finished(pod):
    return pod["status"].get("phase") in ("Succeeded", "Failed")


class Audit:
    def __init__(self, cards):
        self.findings = []
        self.fullest = Counter()  # The greatest share of any card that was granted, by resource.
        self.containers_checked = 0
        self._cards = cards
        self._grants = {}  # By pod UID, of every pod that was ever bound.
        self._charges = {}  # By pod UID and card, of those that hold theirs now.
        self._ended_inits = set()

    def find(self, text):
        if text not in self.findings:
            self.findings.append(text)

    def see(self, pod):
        """Takes each state of a pod, in the API server's order."""
        uid = pod["metadata"]["uid"]
        self.learn_grant(pod)
        for status in pod["status"].get("initContainerStatuses", ()):
            if "terminated" in status["state"]:
                self._ended_inits.add((uid, status["name"]))
        if uid in self._grants and not is_finished(pod):
            self._charges[uid] = self._charges_of(pod)
        else:
            self.forget(uid)

    def forget(self, uid):
        self._charges.pop(uid, None)

    def learn_grant(self, pod):
        uid, node = pod["metadata"]["uid"], pod["spec"].get("nodeName")
        if not node:
            return
        written = json.loads(pod["metadata"].get("annotations", {}).get(GRANT, '{"containers": {}}'))["containers"]
        grant = {
            name: {part["uuid"]: (part["memoryMiB"], part["cores"]) for part in parts}
            for name, parts in written.items()
        }
        if uid not in self._grants:
            for container in (*pod["spec"].get("initContainers", ()), *pod["spec"]["containers"]):
                if not self._is_as_asked(container, node, held := grant.get(container["name"], {})):
                    self.find(f"{uid}/{container['name']} asked for {container['resources']} on {node}, and got {held}")
        if self._grants.setdefault(uid, grant) != grant:
            self.find(f"the grant of {uid} changed from {self._grants[uid]} to {grant}")

    def check_cards(self):
        totals = defaultdict(Counter)
        for charges in self._charges.values():
            for uuid, charge in charges.items():
                totals[uuid] += charge
        for uuid, total in totals.items():
            capacity = self._cards[uuid].capacity
            self.fullest |= Counter({key: total[key] / capacity[key] for key in capacity})
            if not total <= capacity:
                holders = sorted(uid for uid, charges in self._charges.items() if uuid in charges)
                self.find(f"{uuid} is overcommitted: {dict(total)} granted to {holders}")

    def check_reports(self, reports, completed, forced):
        """`completed` pods must have reported. `forced` ones outlive their grants, as Kubernetes intends."""
        running, changes = {}, []
        for report in sorted(reports, key=lambda report: report["at"]):
            who = report["pod"], report["container"]
            if not report.get("ended"):
                self._check_view(report, who[0] in forced)
                running[who] = report
            elif who[0] not in forced:
                start = running.pop(who)
                changes += [(start["at"], Counter.update, start), (report["at"], Counter.subtract, start)]
        in_use = defaultdict(Counter)
        for at, apply, start in sorted(changes, key=lambda change: change[0]):
            for uuid, memory in start["memory"].items():
                apply(in_use[uuid], _charge(memory, start["cores"].get(uuid, 0)))
                if not in_use[uuid] <= self._cards[uuid].capacity:
                    self.find(f"containers running on {uuid} at {at:.1f} s had limits of {dict(in_use[uuid])}")
        reported = {(report["pod"], report["container"]) for report in reports}
        for uid in completed:
            # A sidecar may be stopped before it has got that far.
            for name in self._grants[uid].keys() - {"sidecar"}:
                if (uid, name) not in reported:
                    self.find(f"{uid}/{name} completed, and reported nothing")

    def check_flat(self, process, unit, samples):
        """Gives the median of the second quarter of a calm stretch, and of the last. The first is for warming up."""
        quarter = max(1, len(samples) // 4)
        before, after = median(samples[quarter : 2 * quarter] or samples), median(samples[-quarter:])
        if after - before > ALLOWED_GROWTH[unit]:
            self.find(f"{process} grew from {before:.1f} to {after:.1f} {unit}")
        return before, after

    def _check_view(self, report, is_forced):
        uid, name = report["pod"], report["container"]
        if uid not in self._grants:
            self.find(f"{uid}/{name} ran, and was never seen bound")
            return
        granted = self._grants[uid].get(name, {})
        expected = {
            "memory": {uuid: self._cards[uuid].usable(memory) for uuid, (memory, _) in granted.items()},
            "cores": {uuid: cores for uuid, (_, cores) in granted.items()},
            "devices": sorted(self._cards[uuid].device for uuid in granted),
            "directory": f"{uid}_{name}" if granted else None,
        }
        self.containers_checked += 1
        seen = {key: report[key] for key in expected}
        # The kubelet forgets a force-deleted pod's devices, even while it is creating the pod's container.
        if seen != expected and not (is_forced and not any(seen.values())):
            self.find(f"{uid}/{name} saw {seen}, and its grant is {expected}")

    def _is_as_asked(self, container, node, held):
        limits = container["resources"].get("limits", {})
        asked = {key.removeprefix("nvidia.com/"): int(text.replace("k", "000")) for key, text in limits.items()}
        cores = asked.get("gpucores", CORES if asked.keys() == {"gpu"} else 0)
        return len(held) == asked.get("gpu", 1 if asked else 0) and all(
            (card := self._cards[uuid]).node == node
            and amounts == (asked.get("gpumem", card.memory_mib * asked.get("gpumem-percentage", 100) // 100), cores)
            for uuid, amounts in held.items()
        )

    def _charges_of(self, pod):
        """The most that it may yet hold at one time: an init container runs beside only the sidecars before it."""
        uid = pod["metadata"]["uid"]
        together, sidecars = [], []
        for container in pod["spec"].get("initContainers", ()):
            if container.get("restartPolicy") == "Always":
                sidecars.append(container["name"])
            elif (uid, container["name"]) not in self._ended_inits:
                together.append([*sidecars, container["name"]])
        together.append([*sidecars, *(container["name"] for container in pod["spec"]["containers"])])
        peaks = defaultdict(Counter)
        for names in together:
            held = defaultdict(Counter)
            for name in names:
                for uuid, amounts in self._grants[uid].get(name, {}).items():
                    held[uuid] += _charge(*amounts)
                    peaks[uuid] |= held[uuid]
        return peaks


def _charge(memory, cores):
    return Counter(memory=memory, cores=cores, slots=1)
