"""The kernel module, the driver's libraries and the cards."""

from collections.abc import Iterator

from ...checks.finding import Finding
from ...site.hosts import Host
from ..catalogue import finding
from ..facts import Facts
from ..snapshot import Snapshot

_KNOWN_ROOTS = ("/", "/run/nvidia/driver")


def check_drivers(snapshot: Snapshot) -> Iterator[Finding]:
    survey = snapshot.survey
    root = snapshot.values["devicePlugin"]["nvidiaDriverRoot"].rstrip("/") or "/"
    for name, host in () if survey.simulates else survey.hosts.items():
        if not (facts := snapshot.facts.get(name)):
            continue
        node = snapshot.node_of_host.get(name, name)
        if fault := _fault(host, facts, facts.libraries.get(root, ""), survey.operator_owns_driver):
            yield finding(fault[0], name, fault[1], node=node)
        elif snapshot.is_installed and facts.libraries and root in _KNOWN_ROOTS and root not in facts.libraries:
            found = f"the release looks under {root}, and the driver is under {next(iter(facts.libraries))}"
            yield finding("driver-root-wrong", name, found)


def _fault(host: Host, facts: Facts, library: str, by_operator: bool) -> tuple[str, str] | None:
    if facts.module_version and "." in library and facts.module_version != library:
        return "driver-mismatch", f"the loaded module is {facts.module_version}, and the libraries are {library}"
    if "version mismatch" in host.driver_problem.lower():
        return "driver-mismatch", host.driver_problem
    if facts.is_loaded:
        return ("card-lost", "; ".join(facts.lost_cards)) if facts.lost_cards else None
    is_installed = host.driver_file or facts.libraries
    if not (facts.has_pci_card or is_installed):
        return "no-gpu", "it has no NVIDIA card on its PCI bus, and no driver"
    if facts.has_nouveau:
        return "nouveau-loaded", "the module nouveau is loaded, and nvidia is not"
    if is_installed and facts.has_secure_boot:
        return "secure-boot", "the driver is installed, its module is not loaded, and Secure Boot is on"
    if is_installed and not by_operator:
        hardware = "" if facts.has_pci_card else "; no NVIDIA card shows on the PCI bus"
        return "module-unloaded", f"the driver is installed, and its kernel module is not loaded{hardware}"
    return None
