"""What the stand-in operators share. They run under lab/run, and end with the lab."""

import json
import os
import tempfile
import time
import traceback
from pathlib import Path

import yaml

from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from ansible_collections.hami.gpu.plugins.plugin_utils.site.cluster import connect

cluster = connect("", "", Path(tempfile.mkdtemp()))


def apply(path, item):
    options = {"content_type": "application/apply-patch+yaml", "field_manager": "stand-in", "force_conflicts": True}
    cluster.request("PATCH", f"{path}/{item['metadata']['name']}", item, **options)


def remove(path):
    if cluster.get(path):
        cluster.request("DELETE", path)


def define(group, kind, plural, **version):
    """The real CRD where the corpus is at hand, so that our objects must pass it; else one that takes anything."""
    if corpus := os.environ.get("HAMI_CORPUS"):
        definition = yaml.safe_load(Path(corpus, "crds", f"{group}_{plural}.yaml").read_bytes())
    else:
        schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        definition = {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": f"{plural}.{group}"},
            "spec": {
                "group": group,
                "scope": "Cluster",
                "names": {"kind": kind, "plural": plural},
                "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema, **version}],
            },
        }
    apply("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", json.loads(json.dumps(definition)))


def keep_reconciling(reconcile, seconds=1200):
    for _ in range(seconds):
        try:
            reconcile()
        except SiteError:
            traceback.print_exc()
        time.sleep(1)
