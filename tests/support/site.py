"""Surveyed sites for tests of checks and plans."""

from dataclasses import replace

from ansible_collections.hami.gpu.plugins.plugin_utils.checks.preflight import check_site
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.survey import Survey
from ansible_collections.hami.gpu.plugins.plugin_utils.settings import read_settings
from ansible_collections.hami.gpu.plugins.plugin_utils.site.helm import Release, description_of
from ansible_collections.hami.gpu.plugins.plugin_utils.site.snapshot import ClusterSnapshot
from ansible_collections.hami.gpu.plugins.plugin_utils.site.sources import PRODUCT, SIMULATOR, Sources, chart_file
from tests.support.hosts import HOST
from tests.support.objects import node

DEFAULTS = chart_file("values.yaml")
SOURCES = Sources("0.1.0", {PRODUCT: "image", SIMULATOR: "simulator"}, "chart")
CLUSTER = ClusterSnapshot("v1.31.2-eks-7f9249a", frozenset(), {"n1": node("n1")}, {}, None, None, None, [], [])
RELEASE = Release("hami-gpu", "deployed", description_of("chart"), {}, DEFAULTS, [])
REGISTRY = {"hami_image_registry": "registry.example.com/team"}
LABELLED = {"n1": node("n1", labels={"gpu": "on"})}


def survey(host=HOST, variables=None, **cluster):
    hosts = {"gpu-1": host} if host else {}
    return Survey(read_settings(variables or {}), replace(CLUSTER, **cluster), hosts, DEFAULTS)


def findings(site):
    return list(check_site(site))


def plugin_values(**values):
    return {"hami_values": {"devicePlugin": values}}
