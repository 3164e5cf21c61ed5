"""The values that our release runs with."""

from ..plan.values import Values, effective
from .cluster import Cluster
from .helm import CHART_NAME, read_release


def installed_values(cluster: Cluster, namespace: str) -> Values:
    """With the chart's defaults. Empty where our release is not installed."""
    release = read_release(cluster, namespace)
    return effective(release.defaults, release.values) if release and release.chart == CHART_NAME else {}
