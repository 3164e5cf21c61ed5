"""What `site` leaves to `upgrade`."""

from collections.abc import Iterator

from ..checks.finding import Finding
from ..plan.release import ReleasePlan
from ..plan.survey import Survey
from ..plan.values import Values, effective, image_reference
from ..site.cluster import Cluster
from ..site.helm import RELEASE
from ..text import listed
from .agents import unfinished_since
from .history import image_of
from .stored import read_way_back


def check_no_upgrade_is_due(cluster: Cluster, survey: Survey, plan: ReleasePlan) -> Iterator[Finding]:
    namespace, release = survey.settings.namespace, survey.cluster.release
    subject = f"Helm release {namespace}/{RELEASE}"
    way_back = read_way_back(cluster, namespace)
    if unfinished_since(cluster, namespace) or (way_back and not way_back.is_finished):
        remedy = "Run hami.gpu.upgrade to finish it, or hami.gpu.rollback to go back."
        yield Finding("upgrade-unfinished", subject, "an upgrade was begun and not finished", remedy)
    elif release and release.status == "deployed":
        image = image_reference(effective(survey.chart_defaults, plan.values)["devicePlugin"]["image"])
        if image_of(release) != image:
            change = f"its image would change from {image_of(release)} to {image}"
        elif dropped := dropped_runtime_class(plan.installed_values, plan.values):
            change = f"new pods would lose the RuntimeClass {dropped} before the agents can do without it"
        else:
            return
        if pods := [pod for node in survey.gpu_nodes for pod in survey.gpu_pods_on(node)]:
            remedy = "Run hami.gpu.upgrade, which tries one node first and goes back by itself."
            yield Finding("upgrade-due", subject, f"{change}, and GPU pods run ({listed(pods)})", remedy)


def dropped_runtime_class(installed: Values, wanted: Values) -> str:
    before, after = (values["devicePlugin"].get("runtimeClassName") or "" for values in (installed, wanted))
    return "" if after else before
