"""Whether a node that is still cordoned may take pods again."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from ....runtime.hami.model.objects import Object
from ....runtime.hami.model.quantity import parse_quantity
from ..errors import SiteError
from ..npu.nodes import RESOURCE_PREFIX, driver_obstacle
from ..npu.smoke import run_npu_smoke
from ..objects import is_ready, is_selected
from ..plan.values import agent_selector
from ..site.readiness import wait_until_ready
from ..site.smoke import Outcome, run_smoke
from .plan import Target
from .work import Work

_ROOM_SECONDS = 15


def boot_id_of(node: Object) -> str:
    return str(node["status"]["nodeInfo"]["bootID"])


def accelerators_of(node: Object) -> dict[str, int]:
    allocatable = node["status"].get("allocatable", {}).items()
    amounts = {name: text for name, text in allocatable if name.startswith(("nvidia.com/", RESOURCE_PREFIX))}
    return {name: amount for name, text in amounts.items() if (amount := int(parse_quantity(text)))}


def shortfall(before: Mapping[str, int], now: Mapping[str, int]) -> str:
    """A new kind means that the change cut the cards another way, and then the amounts say nothing."""
    if now.keys() - before.keys():
        return ""
    short = [
        f"{now.get(name, 0)} of its {amount} {name}" for name, amount in before.items() if now.get(name, 0) < amount
    ]
    return f"it offers {', '.join(short)}" if short else ""


def check_node(work: Work, target: Target, boot_id: str, offered: Mapping[str, int]) -> str:
    """Says what was checked, or raises. Until the kubelet reports `boot_id`, its status is from before the reboot."""
    name, seconds = target.node, work.settings.timeout

    def absence() -> str:
        node = work.node(name)
        if boot_id and boot_id_of(node) != boot_id:
            return "its kubelet has not reported since the reboot"
        if not is_ready(node):
            return "it is not Ready"
        return driver_obstacle(work.pods_on(name)) if target.is_npu else ""

    work.require(name, seconds, absence, f"See `kubectl describe node {name}`.")
    values = work.installed_values()
    has_agent = bool(values) and not target.is_npu and is_selected(work.node(name), agent_selector(values))
    if has_agent:
        wait_until_ready(work.cluster, work.settings, values, [name], lambda line: work.say(f"{name}: {line}"))
    remedy = "See the node's driver and device plugin."
    work.require(name, seconds, lambda: shortfall(offered, accelerators_of(work.node(name))), remedy)
    if target.is_npu:
        options = work.options
        return _smoke(
            work,
            name,
            lambda: run_npu_smoke(
                work.cluster, work.settings, work.node(name), options.npu_namespace, options.npu_smoke_image
            ),
        )
    if has_agent:
        return _smoke(work, name, lambda: run_smoke(work.cluster, replace(work.settings, smoke_nodes=[name]))[0])
    return "no smoke Job, as GPU sharing is not installed on it"


def _smoke(work: Work, name: str, run: Callable[[], Outcome]) -> str:
    outcomes = []

    def no_room() -> str:
        """On a drained node that is most often a scheduler which has not yet seen the cards come back."""
        outcomes.append(run())
        return "the smoke Job found no room" if outcomes[-1].status == "skipped" else ""

    work.say(f"{name}: running the smoke Job")
    obstacle = work.wait(name, _ROOM_SECONDS, no_room)
    if not outcomes:
        raise SiteError(f"The smoke Job could not run. {obstacle}.")
    if outcomes[-1].status == "failed":
        raise SiteError("The smoke Job failed on " + "\n".join(outcomes[-1].explanation))
    return obstacle or "smoke Job passed"
