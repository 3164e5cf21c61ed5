"""The cluster's one maintenance lock, a Lease: rollouts and upgrades never run at once."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from http import HTTPStatus

from ...runtime.hami.model.objects import Object
from .errors import SiteError
from .site.cluster import ApiRefusal, Cluster

# Not in hami_namespace, which may not exist yet, and which two runs could set differently.
NAMESPACE, NAME = "kube-system", "hami-maintenance"
LEASES = f"/apis/coordination.k8s.io/v1/namespaces/{NAMESPACE}/leases"
LEASE = f"{LEASES}/{NAME}"
RENEW_SECONDS = 3
EXPIRY_SECONDS = 45
_POLL_SECONDS = 0.5


class LockLost(SiteError):
    pass


@dataclass(frozen=True)
class Lock:
    cluster: Cluster
    holder: str

    def take(self, say: Callable[[str], None]) -> None:
        """Watches a held Lease instead of reading its time, so that controllers' clocks need not agree."""
        first = lease = self.cluster.get(LEASE)
        if first and not self._is_ours(first):
            say(f"The lock is held by {_holder_of(first)}. Waiting up to {EXPIRY_SECONDS} s to see if that run lives.")
            deadline = time.monotonic() + EXPIRY_SECONDS
            while lease == first and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)
                lease = self.cluster.get(LEASE)
            if lease and lease != first:
                raise _busy(_holder_of(lease))
        try:
            self._write(lease)
        except ApiRefusal as refusal:
            if refusal.status == HTTPStatus.CONFLICT:
                raise _busy("a run that has just begun") from refusal
            raise

    def confirm(self) -> None:
        """Called before each change, since a controller that was cut off may have lost the lock."""
        if not self._is_ours(lease := self.cluster.get(LEASE)):
            now = f"{_holder_of(lease)} holds it now" if lease else "it is gone"
            raise LockLost(f"This run lost the Lease {NAMESPACE}/{NAME}: {now}. Run the playbook again to resume.")

    def renew(self) -> bool:
        """Whether the lock is still ours."""
        if is_ours := self._is_ours(lease := self.cluster.get(LEASE)):
            self._write(lease)
        return is_ours

    def release(self) -> None:
        if (lease := self.cluster.get(LEASE)) and self._is_ours(lease):
            with suppress(ApiRefusal):  # What is left behind expires.
                self.cluster.request("DELETE", LEASE, {"preconditions": {"uid": lease["metadata"]["uid"]}})

    def _is_ours(self, lease: Object | None) -> bool:
        return lease is not None and _holder_of(lease) == self.holder

    def _write(self, lease: Object | None) -> None:
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        spec = {"holderIdentity": self.holder, "leaseDurationSeconds": EXPIRY_SECONDS, "renewTime": now}
        if lease:
            version = lease["metadata"]["resourceVersion"]
            self.cluster.patch(LEASE, {"metadata": {"resourceVersion": version}, "spec": spec})
        else:
            self.cluster.create(LEASES, {"metadata": {"name": NAME}, "spec": spec})


def _holder_of(lease: Object) -> str:
    return str(lease["spec"].get("holderIdentity", "nobody"))


def _busy(holder: str) -> SiteError:
    return SiteError(f"Another rollout or upgrade is running: {holder}. Let it finish, or stop it and run again.")
