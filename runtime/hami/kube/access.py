"""Where the API server is, and how we prove who we are."""

import os
import ssl
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from yarl import URL

_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


class Access(NamedTuple):
    url: str
    tls: ssl.SSLContext
    authorization: Callable[[], str | None]  # Asked for each request, since tokens are replaced.


def find_access() -> Access:
    """With $KUBECONFIG if it is set, else as the pod's service account."""
    return _from_kubeconfig() if "KUBECONFIG" in os.environ else _from_service_account()


def _from_service_account() -> Access:
    host, port = (os.environ[f"KUBERNETES_SERVICE_{part}"] for part in ("HOST", "PORT"))
    url = URL.build(scheme="https", host=host, port=int(port))
    return Access(
        str(url), _trusting(_ACCOUNT / "ca.crt"), lambda: f"Bearer {(_ACCOUNT / 'token').read_text().strip()}"
    )


def _from_kubeconfig() -> Access:
    # Here, because importing the library would be a quarter of a pod's start or more.
    from kubernetes.client.configuration import Configuration
    from kubernetes.config.kube_config import load_kube_config

    configuration = Configuration()
    load_kube_config(client_configuration=configuration, persist_config=False)
    tls = _trusting(configuration.ssl_ca_cert)
    if configuration.cert_file:
        tls.load_cert_chain(configuration.cert_file, configuration.key_file)
    return Access(configuration.host, tls, lambda: configuration.get_api_key_with_prefix("BearerToken"))


def _trusting(authority: Path | str | None) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=authority)
    # Older clusters' authorities lack key identifiers, which Kubernetes' own clients do not ask for.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
