"""Every check that a site must pass before it is changed."""

from collections.abc import Iterator

from ..plan.survey import Survey
from .cluster import check_cluster
from .finding import Finding
from .gpu_operator import check_operator
from .hosts import check_hosts
from .injection import check_injection
from .nodes import check_nodes
from .simulation import check_simulation

CHECKS = (check_cluster, check_hosts, check_nodes, check_simulation, check_injection, check_operator)


def check_site(survey: Survey) -> Iterator[Finding]:
    for check in CHECKS:
        yield from check(survey)
