"""A real etcd and API server with no kubelet and no controller."""

import json
import secrets
import ssl
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import aiohttp
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from .api import Api
from .objects import BURST_NAMESPACE, RELEASE_NAMESPACE, RESIDENT_NAMESPACE, SCHEDULER_NAME
from .processes import Process, running, scratch_folder
from .store import Store

ETCD_PORT, API_PORT = 2379, 6443
ETCD_URL, API_URL = f"http://127.0.0.1:{ETCD_PORT}", f"https://127.0.0.1:{API_PORT}"
# One identity for all: the name passes the chart's admission policies, and the group is never queued.
IDENTITY = f"system:serviceaccount:{RELEASE_NAMESPACE}:{SCHEDULER_NAME},benchmark,system:masters"


@dataclass(frozen=True)
class ControlPlane:
    api: Api
    store: Store
    kubeconfig: Path
    processes: tuple[Process, ...]


@asynccontextmanager
async def control_plane(etcd_program: Path) -> AsyncIterator[ControlPlane]:
    async with AsyncExitStack() as stack:
        folder = stack.enter_context(scratch_folder())
        token, certificate = secrets.token_hex(), folder / "apiserver.crt"
        etcd = stack.enter_context(running("etcd", _etcd_command(etcd_program, folder)))
        await etcd.wait_for_port(ETCD_PORT)
        server = stack.enter_context(running("kube-apiserver", _api_server_command(folder, token)))
        await server.wait_for_port(API_PORT)
        session = aiohttp.ClientSession(
            API_URL,
            headers={"Authorization": f"Bearer {token}"},
            connector=aiohttp.TCPConnector(ssl=ssl.create_default_context(cafile=certificate)),
        )
        api = Api(await stack.enter_async_context(session))
        await server.wait_until("to be ready", lambda: api.send("GET", "/readyz"))
        namespaces = (RELEASE_NAMESPACE, RESIDENT_NAMESPACE, BURST_NAMESPACE)
        await api.create_all("/api/v1/namespaces", ({"metadata": {"name": name}} for name in namespaces))
        store = Store(Api(await stack.enter_async_context(aiohttp.ClientSession(ETCD_URL))))
        yield ControlPlane(api, store, _write_kubeconfig(folder, certificate, token), (etcd, server))


def _etcd_command(program: Path, folder: Path) -> list[str]:
    return [
        str(program),
        f"--data-dir={folder}/etcd",
        f"--listen-client-urls={ETCD_URL}",
        f"--advertise-client-urls={ETCD_URL}",
    ]


def _api_server_command(folder: Path, token: str) -> list[str]:
    tokens, signing_key = folder / "tokens.csv", folder / "accounts.key"
    tokens.write_text(f"{token},{IDENTITY}\n")
    signing_key.write_bytes(
        ec.generate_private_key(ec.SECP256R1()).private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
        )
    )
    return [
        "kube-apiserver",
        f"--etcd-servers={ETCD_URL}",
        f"--cert-dir={folder}",
        f"--secure-port={API_PORT}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        "--service-cluster-ip-range=10.96.0.0/16",
        f"--token-auth-file={tokens}",
        "--authorization-mode=RBAC",
        f"--service-account-issuer={API_URL}",
        f"--service-account-key-file={signing_key}",
        f"--service-account-signing-key-file={signing_key}",
        "--disable-admission-plugins=ServiceAccount",  # no controller makes the default account
    ]


def _write_kubeconfig(folder: Path, certificate: Path, token: str) -> Path:
    content = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "bench", "cluster": {"server": API_URL, "certificate-authority": str(certificate)}}],
        "users": [{"name": "bench", "user": {"token": token}}],
        "contexts": [{"name": "bench", "context": {"cluster": "bench", "user": "bench"}}],
        "current-context": "bench",
    }
    path = folder / "kubeconfig"
    path.write_text(json.dumps(content))
    return path
