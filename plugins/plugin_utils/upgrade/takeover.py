"""Putting our release in the place of HAMi's, and HAMi's back, while GPU pods go on running.

Neither scheduler can work with the other's device plugin, so one release has wholly gone before the other comes.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ....runtime.hami.model.cards import REGISTER_ANNOTATION
from ....runtime.hami.model.objects import Object, annotations_of
from ....runtime.hami.model.vocabulary import Vocabulary
from ..checks.readiness import scheduler_obstacles
from ..errors import SiteError
from ..objects import is_selected, name_of
from ..plan.values import agent_selector
from ..site import helm
from ..site.nearby import path_of_pod
from ..site.snapshot import SCHEDULER, ready_nodes
from .hami_release import HAMI_CHART, objects_of_kind
from .history import own_revisions
from .pause import pause_admission, resume_admission
from .registration import forget_cards
from .serving import Serving
from .stored import WayBack, carried_path, way_back_path, write_way_back
from .work import Work


def take_over(work: Work, way_back: WayBack, words: Vocabulary, install: Callable[[], object]) -> None:
    """Each step can be repeated, so a run that was killed is finished by the next."""
    try:
        pause_admission(work, words)
        if not own_revisions(helm.read_history(work.cluster, work.settings.namespace)):
            _remove(work, way_back.name, way_back.namespace, HAMI_CHART, words)
        secret = way_back.certificate and work.cluster.get(_path_of_secret(way_back.certificate))
        # Ours has the same name, and Helm takes over no object that it did not make.
        is_in_the_way = secret and name_of(secret) == f"{work.settings.namespace}/{SCHEDULER}-tls"
        if secret and is_in_the_way and "meta.helm.sh/release-name" not in annotations_of(secret):
            work.cluster.delete(_path_of_secret(secret))
        work.say("HAMi has stopped. GPU pods go on running.")
        serving = Serving(work)
        work.confirm_lock()
        install()
        serving.wait_for_scheduler()
        resume_admission(work.cluster)
        selector = agent_selector(work.installed_values())
        nodes = [name for name, node in ready_nodes(work.cluster).items() if is_selected(node, selector)]
        serving.wait_for_agents(nodes)
        if nodes:
            serving.smoke(nodes)
    except SiteError as error:
        work.confirm_lock()
        work.say("A step failed. Going back to HAMi.")
        try:
            give_back(work, way_back, words)
        except SiteError as second:
            raise SiteError(f"{error}\nGoing back to HAMi failed too: {second}\nRun hami.gpu.rollback.") from second
        raise SiteError(f"{error}\nHAMi is back, and no GPU pod was stopped.") from error
    write_way_back(work.cluster, work.settings.namespace, replace(way_back, is_finished=True))


def give_back(work: Work, way_back: WayBack, words: Vocabulary) -> None:
    cluster, namespace = work.cluster, work.settings.namespace
    history = helm.read_history(cluster, way_back.namespace, way_back.name)
    hami = next((one for one in history if (one.revision, one.chart) == (way_back.revision, HAMI_CHART)), None)
    if hami is None:
        raise SiteError(
            f"Helm no longer has revision {way_back.revision} of HAMi's release {way_back.namespace}/{way_back.name}. "
            "Nothing was changed. To go back, uninstall our release and install HAMi's chart."
        )
    write_way_back(cluster, namespace, replace(way_back, is_finished=False))
    pause_admission(work, words)
    _remove(work, helm.RELEASE, namespace, helm.CHART_NAME, words)
    work.confirm_lock()
    helm.manage(work.settings, "rollback", way_back.name, str(way_back.revision), namespace=way_back.namespace)
    # Only now: where the releases share a history, the rollback deletes whatever has the name of one of our objects.
    if (secret := way_back.certificate) and not cluster.get(path := _path_of_secret(secret)):
        cluster.create(path.rpartition("/")[0], secret)
    for path, patch in way_back.patches.items():
        cluster.patch(path, patch)
    schedulers, plugins = objects_of_kind(hami, "Deployment"), objects_of_kind(hami, "DaemonSet")
    if any("data" in patch for patch in way_back.patches.values()):  # They read their ConfigMaps once.
        for pod in _pods_of(work, [*schedulers, *plugins]):
            cluster.delete(path_of_pod(pod))
    work.wait(
        lambda: [line for one in schedulers for line in scheduler_obstacles(cluster.get(cluster.path_of(one)), ())]
    )
    resume_admission(work.cluster)
    cluster.delete(carried_path(namespace))
    cluster.delete(way_back_path(namespace))


def _remove(work: Work, name: str, namespace: str, chart: str, words: Vocabulary) -> None:
    """The scheduler first, so that no pod is on its way to a node when the device plugin goes."""
    cluster = work.cluster
    history = helm.read_history(cluster, namespace, name)
    if not history or history[-1].chart != chart:
        return
    release, ready = history[-1], ready_nodes(work.cluster)
    nodes = {node for node, item in ready.items() if REGISTER_ANNOTATION in annotations_of(item)}
    schedulers, plugins = objects_of_kind(release, "Deployment"), objects_of_kind(release, "DaemonSet")

    def wait_until_gone(workloads: Sequence[Object]) -> None:
        work.wait(
            lambda: [
                f"pod {name_of(pod)} has not stopped"
                for pod in _pods_of(work, workloads)
                if pod["spec"].get("nodeName") in ready
            ]
        )

    if release.status != "uninstalled":
        work.confirm_lock()
        for path in filter(cluster.get, map(cluster.path_of, schedulers)):
            cluster.patch(path, {"spec": {"replicas": 0}})
        wait_until_gone(schedulers)
        work.wait_until_admitted(nodes, words.count)
        # HAMi's history is the way back, and where the two releases have one name it is ours too.
        shares_history = any(one.chart == HAMI_CHART for one in history)
        helm.manage(work.settings, "uninstall", name, f"--keep-history={shares_history}", namespace=namespace)
    wait_until_gone(plugins)
    forget_cards(work, nodes, words.count)


def _pods_of(work: Work, workloads: Sequence[Object]) -> list[Object]:
    pods = []
    for workload in workloads:
        selector = ",".join(f"{key}={value}" for key, value in workload["spec"]["selector"]["matchLabels"].items())
        path = f"/api/v1/namespaces/{workload['metadata']['namespace']}/pods"
        pods += work.cluster.items(path, label_selector=selector)
    return pods


def _path_of_secret(secret: Object) -> str:
    return f"/api/v1/namespaces/{secret['metadata']['namespace']}/secrets/{secret['metadata']['name']}"
