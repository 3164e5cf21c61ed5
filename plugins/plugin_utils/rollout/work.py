"""What every step of a rollout works with."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from ....runtime.hami.model.objects import Object
from ..errors import SiteError
from ..lock import Lock, LockLost
from ..plan.values import Values
from ..settings import Settings
from ..site.cluster import Cluster
from ..site.installed import installed_values
from ..site.nearby import pods_on
from ..waiting import wait_while
from .options import Options

NODES = "/api/v1/nodes"
_QUIET_SECONDS = 10


class GiveUp(SiteError):
    """Ends a wait that has become pointless."""


@dataclass(frozen=True)
class Work:
    cluster: Cluster
    settings: Settings
    options: Options
    lock: Lock
    say: Callable[..., None]

    def installed_values(self) -> Values:
        return installed_values(self.cluster, self.settings.namespace)

    def node(self, name: str) -> Object:
        if not (node := self.cluster.get(f"{NODES}/{name}")):
            raise SiteError(f"The node {name} is no longer in the cluster.")
        return node

    def pods_on(self, name: str) -> list[Object]:
        return pods_on(self.cluster, name)

    def mark(self, name: str, **metadata: Object) -> None:
        """Sets labels and annotations. None removes one."""
        self.cluster.patch(f"{NODES}/{name}", {"metadata": metadata})

    def wait(self, subject: str, seconds: float, obstacle: Callable[[], str]) -> str:
        """Returns what was still in the way when the time ran out."""

        def while_locked() -> str:
            self.lock.confirm()
            return obstacle()

        return wait_out(while_locked, seconds, lambda found: self.say(f"{subject}: waiting, as {found}"))

    def require(self, subject: str, seconds: float, obstacle: Callable[[], str], remedy: str) -> None:
        if found := self.wait(subject, seconds, obstacle):
            raise SiteError(f"After {seconds} s, {found}. {remedy}")


def wait_out(obstacle: Callable[[], str], seconds: float, tell: Callable[[str], None]) -> str:
    """Tells of a new obstacle, but not of each pod that leaves during a drain."""
    told, quiet_until = "", 0.0

    def look() -> str:
        nonlocal told, quiet_until
        try:
            found = obstacle()
        except (GiveUp, LockLost):
            raise
        except SiteError as error:  # The API server may be on the node that reboots.
            found = str(error).rstrip(".")
        if found not in ("", told) and time.monotonic() >= quiet_until:
            told, quiet_until = found, time.monotonic() + _QUIET_SECONDS
            tell(found)
        return found

    return wait_while(look, seconds)
