"""The one way in which the controller talks to the API server."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ....runtime.hami.model.objects import Object
from ..errors import SiteError
from ..memory import collector_paused

try:
    from kubernetes import client, config
    from kubernetes.client.exceptions import ApiException
    from kubernetes.dynamic.exceptions import ResourceNotFoundError
    from openshift.dynamic import DynamicClient
    from urllib3.exceptions import HTTPError
except ImportError as error:
    _MISSING: ImportError | None = error
else:
    _MISSING = None

_REQUEST_SECONDS = 30
_CONNECT_SECONDS = 10
NOT_FOUND = 404


class ApiRefusal(SiteError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Cluster:
    def __init__(self, dynamic: Any, host: str, version: str) -> None:
        self._dynamic = dynamic
        self.host = host
        self.version = version

    def get(self, path: str) -> Object | None:
        try:
            found: Object = json.loads(self.request("GET", path))
        except ApiRefusal as refusal:
            if refusal.status == NOT_FOUND:
                return None
            raise
        return found

    @collector_paused()
    def items(self, path: str, **selectors: Any) -> list[Object]:
        return list(json.loads(self.request("GET", path, None, **selectors))["items"])

    def create(self, path: str, body: Object, **options: Any) -> Object:
        created: Object = json.loads(self.request("POST", path, body, **options))
        return created

    def patch(self, path: str, body: Object) -> None:
        self.request("PATCH", path, body, content_type="application/merge-patch+json")

    def delete(self, path: str, **options: Any) -> None:
        """With what it owns. An object that is already gone is no error."""
        try:
            self.request("DELETE", path, propagation_policy="Background", **options)
        except ApiRefusal as refusal:
            if refusal.status != NOT_FOUND:
                raise

    def path_of(self, manifest: Object) -> str:
        with _explained(self.host):
            resource = self._dynamic.resources.get(api_version=manifest["apiVersion"], kind=manifest["kind"])
        return str(resource.path(name=manifest["metadata"]["name"], namespace=manifest["metadata"].get("namespace")))

    def has(self, manifest: Object) -> bool:
        try:
            return self.get(self.path_of(manifest)) is not None
        except ResourceNotFoundError:  # Its CustomResourceDefinition was removed, and the object with it.
            return False

    def request(
        self, method: str, path: str, body: Object | None = None, *, seconds: float = _REQUEST_SECONDS, **options: Any
    ) -> bytes:
        with _explained(self.host):
            response = self._dynamic.request(method, path, body, serialize=False, _request_timeout=seconds, **options)
            return bytes(response.data)


def connect(kubeconfig: str, context: str, scratch: Path) -> Cluster:
    """`scratch` must be private, and removed by its owner: it gets the credentials that the kubeconfig embeds."""
    if _MISSING:
        raise SiteError(f"{_MISSING} in the Python that runs Ansible. Run `pip install kubernetes openshift` there.")
    source = kubeconfig or os.environ.get("KUBECONFIG") or "~/.kube/config"
    configuration = client.Configuration()
    try:
        # The loader's own clean-up runs at exit, which Ansible's task processes skip.
        config.load_kube_config(
            source, context or None, configuration, persist_config=False, temp_file_path=str(scratch)
        )
    except Exception as error:  # The loader lets YAML, file and key errors through as they are.
        raise SiteError(
            f"The kubeconfig {source} cannot be used: {error} Set hami_kubeconfig and hami_context to your cluster's."
        ) from error
    configuration.retries = 0
    api = client.ApiClient(configuration)
    with _explained(configuration.host):
        # First and without discovery, which has no time limit. VersionApi would load its models in every task.
        plain = DynamicClient(api, discoverer=lambda *_: None)
        answer = plain.request("GET", "/version", serialize=False, _request_timeout=_CONNECT_SECONDS).data
        try:
            version = json.loads(answer)["gitVersion"]
        except (ValueError, TypeError, KeyError) as error:
            raise SiteError(
                f"{configuration.host} answers, but not as a Kubernetes API server. Check the server in {source}."
            ) from error
        return Cluster(DynamicClient(api, cache_file=str(scratch / "discovery.json")), configuration.host, version)


@contextmanager
def _explained(host: str) -> Iterator[None]:
    try:
        yield
    except (ApiException, HTTPError) as error:
        if not (status := getattr(error, "status", 0)):
            raise SiteError(
                f"The cluster at {host} cannot be reached: {getattr(error, 'reason', error)}. "
                "Check that `kubectl get nodes` works from here, or set hami_kubeconfig and hami_context."
            ) from error
        remedy = " Use a kubeconfig with cluster-admin rights (hami_kubeconfig)." if status in (401, 403) else ""
        raise ApiRefusal(status, f"The cluster at {host} answered {status}: {_message_of(error)}.{remedy}") from error


def _message_of(error: Any) -> str:
    try:
        return str(json.loads(error.body)["message"])
    except (ValueError, TypeError, KeyError):
        return str(error.reason)
