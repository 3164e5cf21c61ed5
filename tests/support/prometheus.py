"""A real Prometheus inside the lab, set up from the chart's objects as the Prometheus Operator would."""

import asyncio
import json
import re
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlencode

import yaml

from lab import conda
from lab.cache import cached, digest
from lab.layout import KUBECONFIG
from tests.support import lab

_PACKAGE = "prometheus==2.34.0"
_ADDRESS = "127.0.0.1:9090"
_FETCH = """
import json, sys, urllib.request
print(json.dumps([json.load(urllib.request.urlopen(url))["data"] for url in json.load(sys.stdin)]))
"""


def program(name):
    """From conda-forge, because installing Debian's package starts a service on the host."""
    folder = cached(
        "prometheus", digest(_PACKAGE), lambda folder: asyncio.run(conda.install_packages([_PACKAGE], folder))
    )
    return folder / "prefix/bin" / name


@contextmanager
def running(folder, service_monitors, rules):
    (folder / "rules.yaml").write_text(yaml.safe_dump(rules))
    config = {
        "global": {"scrape_interval": "2s", "evaluation_interval": "2s"},
        "rule_files": ["rules.yaml"],
        "scrape_configs": list(map(_scrape_config, service_monitors)),
    }
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    options = [f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/data", "--log.level=warn"]
    command = [lab.CHECKOUT / "lab/run", program("prometheus"), *options, f"--web.listen-address={_ADDRESS}"]
    with subprocess.Popen(command) as server:
        try:
            lab.eventually(lambda: _attempt(["rules"]).status == 0, seconds=30)
            yield
        finally:
            server.terminate()


def query(*expressions):
    """The series of each expression."""
    answers = _fetch([f"query?{urlencode({'query': expression})}" for expression in expressions])
    return [answer["result"] for answer in answers]


def rules():
    return [rule for group in _fetch(["rules"])[0]["groups"] for rule in group["rules"]]


def _fetch(paths):
    result = _attempt(paths)
    assert result.status == 0, result.output
    return json.loads(result.output)


def _attempt(paths):
    return lab.attempt(
        sys.executable, "-c", _FETCH, stdin=json.dumps([f"http://{_ADDRESS}/api/v1/{path}" for path in paths])
    )


def _scrape_config(service_monitor):
    metadata, spec = service_monitor["metadata"], service_monitor["spec"]
    (endpoint,) = spec["endpoints"]
    kept = {
        f"service_label_{re.sub('[./]', '_', key)}": value for key, value in spec["selector"]["matchLabels"].items()
    }
    kept["endpoint_port_name"] = endpoint["port"]
    copied = {"namespace": "namespace", "pod_name": "pod", "pod_container_name": "container", "service_name": "job"}
    discovery = {
        "role": "endpoints",
        "kubeconfig_file": str(KUBECONFIG),
        "namespaces": {"names": [metadata["namespace"]]},
    }
    return {
        "job_name": metadata["name"],
        "honor_labels": endpoint.get("honorLabels", False),
        "kubernetes_sd_configs": [discovery],
        "relabel_configs": [
            *(
                {"action": "keep", "source_labels": [f"__meta_kubernetes_{key}"], "regex": value}
                for key, value in kept.items()
            ),
            *({"source_labels": [f"__meta_kubernetes_{key}"], "target_label": label} for key, label in copied.items()),
            *(
                {"source_labels": own["sourceLabels"], "target_label": own["targetLabel"]}
                for own in endpoint.get("relabelings", ())
            ),
        ],
    }
