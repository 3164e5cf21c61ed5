"""The controller's work in each playbook, in the order in which its roles ask for it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from unittest.mock import patch

from ansible_collections.hami.gpu.plugins.plugin_utils.lock import Lock
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.site import plan_site
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.survey import Survey
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout import work as rollout_work
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.batch import begin_batch
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.inventory import Inventory
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.options import read_options
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.outlook import Census
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.plan import Plan
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.planning import make_plan
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.procedure import Procedure
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.scope import Scope
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.summary import describe_plan
from ansible_collections.hami.gpu.plugins.plugin_utils.settings import read_settings
from ansible_collections.hami.gpu.plugins.plugin_utils.site import helm
from ansible_collections.hami.gpu.plugins.plugin_utils.site.snapshot import AGENT, take_snapshot
from ansible_collections.hami.gpu.plugins.plugin_utils.site.sources import chart_file, read_sources
from ansible_collections.hami.gpu.plugins.plugin_utils.uninstall.finish import Finish
from ansible_collections.hami.gpu.plugins.plugin_utils.uninstall.plan import (
    check_removal,
    describe_removal,
    plan_removal,
)
from ansible_collections.hami.gpu.plugins.plugin_utils.uninstall.withdrawal import Withdrawal
from ansible_collections.hami.gpu.plugins.plugin_utils.upgrade import work as upgrade_work
from ansible_collections.hami.gpu.plugins.plugin_utils.upgrade.move import Move, Pace
from ansible_collections.hami.gpu.plugins.plugin_utils.upgrade.other_plugin import other_plugins_nodes
from ansible_collections.hami.gpu.plugins.plugin_utils.upgrade.plan import check_upgrade
from ansible_collections.hami.gpu.plugins.plugin_utils.upgrade.shims import find_other_shims

from .api import HOME, Api

BATCH_SIZE = 5
_SETTINGS = read_settings(
    {
        "hami_image": "registry.example.com/hami-gpu:2",
        "hami_rollout_batch_size": BATCH_SIZE,
        "hami_upgrade_batch_size": BATCH_SIZE,
        "hami_uninstall_gpu_pods": "delete",
    }
)
_CONTAINER = {"image": "hami-gpu", "imagePullPolicy": "IfNotPresent", "resources": {}, "securityContext": {}}
_AGENTS = {
    "kind": "DaemonSet",
    "metadata": {"name": AGENT},
    "spec": {"template": {"spec": {"containers": [_CONTAINER]}}},
}


def steps_on(api: Api) -> Iterator[tuple[str, Callable[[], object], bool]]:
    """Each with its name, and whether its cost should be the same in a cluster of any size."""
    api.fleet.install(plan_site(_survey(api), read_sources(_SETTINGS)).release.values)
    rollout = Rollout(api)
    yield "rollout --check", lambda: rollout.plan(with_pods=True), False
    yield "rollout's plan", lambda: rollout.plan(with_pods=False), False
    yield f"rollout's batch of {BATCH_SIZE}", rollout.change_batch, True
    yield "upgrade's plan", lambda: _plan_upgrade(api), False
    yield "upgrade of every node", lambda: _upgrade(api), False
    yield "uninstall", lambda: _uninstall(api), False


class Rollout:
    _plan: Plan

    def __init__(self, api: Api) -> None:
        (lock := Lock(api, "benchmark")).take(_ignore)
        self._work = rollout_work.Work(api, _SETTINGS, read_options(_SETTINGS), lock, _ignore)

    def plan(self, with_pods: bool) -> None:
        census = Census(self._work)
        inventory = Inventory({name: name for name in census.nodes}, {})
        self._plan = make_plan(Scope("driver", list(census.nodes)), inventory, census, None)
        list(describe_plan(self._plan, census, with_pods))

    def change_batch(self) -> None:
        begun = begin_batch(self._work, self._plan, self._plan.waiting_hosts[:BATCH_SIZE])
        _require(len(begun) == BATCH_SIZE, f"the batch was not begun: {self._plan.passed_over}")
        for target in begun:
            for step in (Procedure.drain, Procedure.change, Procedure.check):
                step(Procedure(self._work, self._plan, target))


def _survey(api: Api) -> Survey:
    return Survey(_SETTINGS, take_snapshot(api, HOME), {}, chart_file("values.yaml"))


def _plan_upgrade(api: Api) -> None:
    survey = _survey(api)
    findings = list(check_upgrade(survey, _SETTINGS.of(Pace), other_plugins_nodes(survey), from_hami=False))
    _require(not findings and survey.gpu_pods, f"preflight found {findings[:1]}")
    plan_site(survey, read_sources(_SETTINGS))


def _upgrade(api: Api) -> None:
    work = upgrade_work.Work(api, _SETTINGS, _ignore)
    Move(work, _SETTINGS.of(Pace), {}).run([api.add_build], undo_to=1, fallback=1)
    find_other_shims(work)


def _uninstall(api: Api) -> None:
    survey = _survey(api)
    release = survey.cluster.release and replace(survey.cluster.release, objects=[_AGENTS])
    removal = plan_removal(api, replace(survey, cluster=replace(survey.cluster, release=release)))
    _require(not list(check_removal(removal)) and describe_removal(removal), "uninstall refused")
    with patch.object(helm, "uninstall"):
        held = Withdrawal(api, removal, _ignore).run()
    _require(not held, f"{held[:1]} kept a pod")
    Finish(api, _SETTINGS, held, _ignore).run(())


def _require(condition: object, otherwise: str) -> None:
    if not condition:
        raise RuntimeError(otherwise)


def _ignore(*lines: str) -> None:
    """The playbooks' messages."""
