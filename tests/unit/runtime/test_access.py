import asyncio
import ssl
from datetime import UTC, datetime, timedelta

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Server

from hami.kube import access
from hami.kube.client import ApiError, connect
from hami.scheduler.certificates import _self_signed


def issue():
    return _self_signed("localhost", datetime.now(UTC), timedelta(hours=1))


@pytest.fixture
def account(tmp_path, monkeypatch):
    monkeypatch.delenv("KUBECONFIG", raising=False)
    monkeypatch.setattr(access, "_ACCOUNT", tmp_path)
    certificate, key = issue()
    (tmp_path / "ca.crt").write_bytes(certificate)
    (tmp_path / "server.pem").write_bytes(certificate + key)
    return tmp_path


def authorizations_seen(account, monkeypatch, *tokens):
    async def echo(request):
        return web.json_response({"seen": request.headers["Authorization"]})

    async def scenario():
        tls, application, seen = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), web.Application(), []
        tls.load_cert_chain(account / "server.pem")
        application.add_routes([web.get("/version", echo)])
        server = Server(application)
        await server.start_server(ssl=tls)
        monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "localhost")
        monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(server.port))
        async with server, connect() as client:
            for token in tokens:
                (account / "token").write_text(token)
                seen.append((await client.get("/version"))["seen"])
        return seen

    return asyncio.run(scenario())


def test_a_pod_sends_its_newest_token(account, monkeypatch):
    assert authorizations_seen(account, monkeypatch, "first", "second\n") == ["Bearer first", "Bearer second"]


def test_a_pod_trusts_only_its_clusters_authority(account, monkeypatch):
    (account / "ca.crt").write_bytes(issue()[0])
    with pytest.raises(ApiError, match="CERTIFICATE_VERIFY_FAILED"):
        authorizations_seen(account, monkeypatch, "first")


def test_an_ipv6_service_address_is_bracketed(account, monkeypatch):
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "fd00::1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", "6443")
    assert access.find_access().url == "https://[fd00::1]:6443"
