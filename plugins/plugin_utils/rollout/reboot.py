"""Whether a changed host must reboot, and whether its driver works. `host` is the driver_state module's answer."""

from ....runtime.hami.model.objects import Object
from ..errors import SiteError
from ..text import listed
from .state import State


def why_reboot(mode: str, host: Object, state: State, has_driver: bool) -> str:
    if mode == "never" or host["boot_id"] != state.boot_id:
        return ""
    if state.must_reboot:
        return "pods still run under the previous default runtime"
    return "hami_rollout_reboot is always" if mode == "always" else reboot_due(host, has_driver)


def reboot_due(host: Object, has_driver: bool) -> str:
    if host["driver_problem"] and has_driver:
        return "the driver does not answer"
    if host["stale"]:
        return f"the old driver's files are in use by {listed(host['stale'])}"
    return "/var/run/reboot-required exists" if host["reboot_required"] else ""


def check_holders(mode: str, host: Object) -> str:
    """A host's own services, such as nvidia-persistenced, are for the user's tasks to stop."""
    if host["pod_holders"] and mode == "never":
        raise SiteError(
            f"The cards are still open in pods that a drain leaves: {listed(host['pod_holders'])}. "
            "Stop their DaemonSets on this node, or let hami_rollout_reboot be auto."
        )
    holders = [*host["pod_holders"], *host["host_holders"]]
    return f"the cards are still open in {listed(holders)}" if holders else "no process has a card open"
