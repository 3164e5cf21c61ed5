"""Which Helm revision holds the previous version."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import SiteError
from ..plan.values import effective, image_reference
from ..site.cluster import Cluster
from ..site.helm import CHART_NAME, Release, read_history

_ONCE_DEPLOYED = ("superseded", "deployed")
_ROLLBACK = "Rollback to "


@dataclass(frozen=True)
class Wish:
    rollback_revision: int


def is_same_release(one: Release, other: Release) -> bool:
    return (one.objects, one.values) == (other.objects, other.values)


def image_of(release: Release) -> str:
    return image_reference(effective(release.defaults, release.values)["devicePlugin"]["image"])


def is_rollback(release: Release) -> bool:
    return release.description.startswith(_ROLLBACK)


def own_revisions(history: Sequence[Release]) -> list[Release]:
    """Those since the last installation: before it, a release of this name may have been HAMi's."""
    own: list[Release] = []
    for release in history:
        is_ours = release.chart == CHART_NAME and release.status != "uninstalled"
        own = [*own, release] if is_ours else []
    return own


def last_deployed(cluster: Cluster, namespace: str) -> int:
    revisions = own_revisions(read_history(cluster, namespace))
    if not (deployed := [release.revision for release in revisions if release.status in _ONCE_DEPLOYED]):
        raise SiteError(f"Our release has never run in {namespace}. Run hami.gpu.site, or set hami_namespace.")
    return deployed[-1]


def has_gone_back(revisions: Sequence[Release]) -> bool:
    """Whether the running version came by a rollback. What lies before it is then what was run away from."""
    return any(map(is_rollback, _of_running_version(revisions)))


def previous_version(revisions: Sequence[Release]) -> Release | None:
    earlier = revisions[: len(revisions) - len(_of_running_version(revisions))]
    return next((release for release in reversed(earlier) if release.status in _ONCE_DEPLOYED), None)


def revision_numbered(revisions: Sequence[Release], number: int) -> Release:
    usable = {release.revision: release for release in revisions if release.status in _ONCE_DEPLOYED}
    if number not in usable:
        choices = "".join(f"\n- {release.revision}: {image_of(release)}" for release in usable.values())
        raise SiteError(f"Helm has no revision {number} that once ran. Set hami_rollback_revision to one of:{choices}")
    return usable[number]


def _of_running_version(revisions: Sequence[Release]) -> list[Release]:
    """Newest first."""
    found: list[Release] = []
    for release in reversed(revisions):
        if found and (is_rollback(found[-1]) or not _is_same_version(release, found[0])):
            break
        found.append(release)
    return found


def _is_same_version(one: Release, newest: Release) -> bool:
    """A description ends with the chart. A rollback's lacks it once Helm has dropped the revision that it went to."""
    chart = one.description.rpartition(": ")[2]
    return image_of(one) == image_of(newest) and (chart.startswith(_ROLLBACK) or newest.description.endswith(chart))
