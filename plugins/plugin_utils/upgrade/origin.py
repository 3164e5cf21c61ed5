"""What an upgrade starts from: our release, HAMi's, or NVIDIA's device plugin."""

from dataclasses import dataclass

from ..errors import SiteError
from ..plan.release import ReleasePlan
from ..plan.survey import Survey
from ..plan.values import Values
from ..site.cluster import Cluster
from .agents import unfinished_since
from .hami_checks import hamis_cards
from .hami_release import Hami, find_hami
from .other_plugin import other_plugins_nodes
from .plan import FROM_HAMI, STAGED, Upgrade, carried_from_other_plugin, carrying, stages_of, without_hami
from .stored import read_way_back


@dataclass(frozen=True)
class Origin:
    survey: Survey  # Without HAMi, and with the carried values.
    hami: Hami | None  # None too when a migration is resumed, as HAMi may be gone by then.
    is_hami: bool
    left: list[str]
    carried: Values

    def route(self, cluster: Cluster, release: ReleasePlan) -> Upgrade:
        survey, left, carried = self.survey, self.left, self.carried
        if self.is_hami:
            return Upgrade(FROM_HAMI, [release.values], left=left, carried=carried)
        if survey.cluster.release and (release.reason or unfinished_since(cluster, survey.settings.namespace)):
            load = {node: len(pods) for node, pods in survey.gpu_pods.items()}
            return Upgrade(STAGED, stages_of(release), load, left, carried)
        return Upgrade(left=left, carried=carried)


def find_origin(cluster: Cluster, survey: Survey) -> Origin:
    namespace = survey.settings.namespace
    if (way_back := read_way_back(cluster, namespace)) and not way_back.is_finished:
        return _from_hami(survey, None)
    if hami := find_hami(cluster):
        return _from_hami(survey, hami)
    left = other_plugins_nodes(survey)
    if not (survey.cluster.release or left):
        raise SiteError(f"There is nothing to upgrade in {namespace}. Run hami.gpu.site, or set hami_namespace.")
    carried = carried_from_other_plugin(survey, left)
    return Origin(carrying(survey, carried), None, False, left, carried)


def _from_hami(survey: Survey, hami: Hami | None) -> Origin:
    carried = hami.split.carried if hami else {}
    survey = carrying(without_hami(survey), carried)
    if hami and survey.cluster.release:
        raise SiteError(f"Both HAMi and our release are installed. Uninstall {hami.namespace}/{hami.name}.")
    left = [name for name in other_plugins_nodes(survey) if not hamis_cards(survey.cluster.nodes[name])]
    return Origin(survey, hami, True, left, carried)
