import asyncio
import base64
import ssl
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest

from hami.scheduler.certificates import Certificates
from tests.support.api import FakeApi

LIFETIME = timedelta(minutes=30)
# Certificates are dated back an hour, so a simulated half hour stays valid by the real clock.
START = datetime.now(UTC)


def cluster():
    secret = {"kind": "Secret", "metadata": {"name": "hami-scheduler-tls", "resourceVersion": "0"}}
    webhook = {"kind": "Webhook", "metadata": {"name": "hami-webhook", "resourceVersion": "0"}}
    return FakeApi(secret, webhook | {"webhooks": [{"name": "vgpu.hami.io", "clientConfig": {"service": {}}}]})


def bundle_of(api):
    return base64.b64decode(api.objects["hami-webhook"]["webhooks"][0]["clientConfig"]["caBundle"]).decode()


def handshake(replica, bundle):
    """Returns the serial number of the certificate that a client with this bundle accepted."""
    to_server, to_client = ssl.MemoryBIO(), ssl.MemoryBIO()
    trusting = ssl.create_default_context(cadata=bundle)
    trusting.verify_flags &= ~ssl.VERIFY_X509_STRICT
    client = trusting.wrap_bio(to_client, to_server, server_hostname="hami-webhook.hami-system.svc")
    server = replica.context.wrap_bio(to_server, to_client, server_side=True)
    for side in (client, server, client, server):
        with suppress(ssl.SSLWantReadError):
            side.do_handshake()
    return client.getpeercert()["serialNumber"]


def test_rotation_leaves_no_gap_for_a_slow_replica_or_a_slow_api_server():
    api = cluster()
    quick, slow = (Certificates(api, "hami-system", LIFETIME) for _ in range(2))
    served, earlier_bundle = set(), None
    for minute in range(0, 45, 3):
        for replica in (quick, slow) if minute % 6 == 0 else (quick,):
            asyncio.run(replica.refresh(START + timedelta(minutes=minute)))
        for bundle in (bundle_of(api), earlier_bundle or bundle_of(api)):
            served |= {handshake(replica, bundle) for replica in (quick, slow)}
        earlier_bundle = bundle_of(api)
    assert len(served) == 5


@pytest.mark.parametrize(
    "lifetimes", [(LIFETIME, LIFETIME * 1000), (LIFETIME * 1000, LIFETIME)], ids=["longer", "shorter"]
)
def test_no_certificate_is_served_near_its_end_after_the_lifetime_changes(lifetimes):
    api = cluster()
    for minute in range(0, 120, 2):
        replica, now = Certificates(api, "hami-system", lifetimes[minute > 12]), START + timedelta(minutes=minute)
        asyncio.run(replica.refresh(now))
        assert replica.expires - now > LIFETIME / 4
    assert (replica.expires - now > LIFETIME) == (lifetimes[1] > LIFETIME)


def test_a_lost_bundle_and_a_spoilt_secret_are_repaired():
    api = cluster()
    replica = Certificates(api, "hami-system", LIFETIME)
    asyncio.run(replica.refresh(START))
    first = handshake(replica, bundle_of(api))
    del api.objects["hami-webhook"]["webhooks"][0]["clientConfig"]["caBundle"]
    asyncio.run(replica.refresh(START))
    assert handshake(replica, bundle_of(api)) == first
    api.objects["hami-scheduler-tls"]["data"]["tls.crt"] = "AAAA"
    asyncio.run(replica.refresh(START))
    assert handshake(replica, bundle_of(api)) != first


def test_another_issuers_renewal_is_served_without_a_write_and_a_bad_one_is_not():
    issuer_api, api = cluster(), cluster()
    issuer, replica = Certificates(issuer_api, "hami-system", LIFETIME), Certificates(api, "hami-system", None)
    serials = []
    for minute in (0, 11):
        asyncio.run(issuer.refresh(START + timedelta(minutes=minute)))
        data = api.objects["hami-scheduler-tls"]["data"] = dict(issuer_api.objects["hami-scheduler-tls"]["data"])
        asyncio.run(replica.refresh(START))
        serials.append(handshake(replica, bundle_of(issuer_api)))
    data["tls.crt"] = data["next.crt"]
    with pytest.raises(ssl.SSLError):
        asyncio.run(replica.refresh(START))
    assert serials[0] != serials[1] == handshake(replica, bundle_of(issuer_api))
    assert api.patches == []


def test_a_webhook_that_is_created_after_the_start_is_not_left_to_the_slow_poll(monkeypatch):
    api, pauses = cluster(), []
    webhook = api.objects.pop("hami-webhook")

    async def pause(seconds):
        pauses.append(seconds)
        api.store(webhook)
        if len(pauses) == 2:
            raise asyncio.CancelledError

    monkeypatch.setattr(asyncio, "sleep", pause)
    replica = Certificates(api, "hami-system", LIFETIME)
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(replica.run())
    assert pauses == [0.25, 3]
    assert handshake(replica, bundle_of(api))
