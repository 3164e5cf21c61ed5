"""The webhook's certificate: loaded when it changes, and rotated by us unless something else manages it.

Our own are self-signed, and three are trusted at once: the last, the current and the next. A certificate is served only
long after the API server has learnt of it, and is trusted long after, so replicas need not switch together.
"""

import asyncio
import base64
import logging
import os
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from ..kube.client import ApiError, Client, get_if_present
from ..model.objects import Object

log = logging.getLogger(__name__)

SECRET = "hami-scheduler-tls"
WEBHOOK_PATH = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/hami-webhook"
_POLL_SECONDS = 3
# Until the first certificate is served and trusted. Replicas race to write it, and Helm creates the webhook last.
_FIRST_POLL_SECONDS = 0.25
_CLOCK_SKEW = timedelta(hours=1)


@dataclass
class Certificates:
    client: Client
    namespace: str
    lifetime: timedelta | None  # None when cert-manager or OpenShift writes the Secret.
    context: ssl.SSLContext = field(default_factory=lambda: ssl.create_default_context(ssl.Purpose.CLIENT_AUTH))
    loaded: asyncio.Event = field(default_factory=asyncio.Event)
    expires: datetime | None = None
    _served: bytes = b""

    async def run(self) -> None:
        has_settled = False
        while True:
            try:
                has_settled |= await self.refresh(datetime.now(UTC))
            except (ApiError, ValueError, KeyError, ssl.SSLError) as error:
                log.warning("cannot refresh the certificate in Secret %s/%s: %r", self.namespace, SECRET, error)
            await asyncio.sleep(_POLL_SECONDS if has_settled else _FIRST_POLL_SECONDS)

    async def refresh(self, now: datetime) -> bool:
        """False if the webhook that should trust our certificate does not exist yet."""
        # The webhook before the Secret, so that its resource version also guards against writing an older bundle.
        webhook = await get_if_present(self.client, WEBHOOK_PATH) if self.lifetime else None
        path = f"/api/v1/namespaces/{self.namespace}/secrets/{SECRET}"
        secret = await self.client.get(path)
        files = {name: base64.b64decode(text) for name, text in (secret.get("data") or {}).items()}
        if self.lifetime:
            is_trusted = webhook is None or _trusts(webhook, files.get("ca.crt", b""))
            if renewed := self._renewed(files, now, self.lifetime, is_trusted):
                data = {name: base64.b64encode(content).decode() for name, content in renewed.items()}
                await self.client.patch(path, {**_unchanged_since(secret), "data": data})
                files = renewed
            if webhook and not _trusts(webhook, files["ca.crt"]):
                bundle = base64.b64encode(files["ca.crt"]).decode()
                entries = [
                    {**entry, "clientConfig": {**entry["clientConfig"], "caBundle": bundle}}
                    for entry in webhook["webhooks"]
                ]
                await self.client.patch(WEBHOOK_PATH, {**_unchanged_since(webhook), "webhooks": entries})
        self._serve(files["tls.crt"], files["tls.key"])
        return webhook is not None or not self.lifetime

    def _renewed(
        self, files: Mapping[str, bytes], now: datetime, lifetime: timedelta, is_trusted: bool
    ) -> dict[str, bytes] | None:
        def issue() -> tuple[bytes, bytes]:
            return _self_signed(f"hami-webhook.{self.namespace}.svc", now, lifetime)

        try:
            current, upcoming = (x509.load_pem_x509_certificate(files[name]) for name in ("tls.crt", "next.crt"))
            promoted = (files["next.crt"], files["next.key"])
        except (KeyError, ValueError):
            return _files(b"", issue(), issue())
        # Both, because the two were issued under different lifetimes when that setting has changed.
        is_due = _age(upcoming, now, lifetime) >= 1 / 3 or _age(current, now, timedelta.max) >= 2 / 3
        if upcoming.not_valid_after_utc <= now:
            return _files(b"", issue(), issue())
        if is_due and (is_trusted or current.not_valid_after_utc <= now):
            return _files(files["tls.crt"], promoted, issue())
        return None

    def _serve(self, certificate: bytes, key: bytes) -> None:
        if certificate + key == self._served:
            return
        # The ssl module reads only files, and the key belongs on no disk.
        with os.fdopen(os.memfd_create("certificate"), "wb", buffering=0) as file:
            file.write(certificate + b"\n" + key)
            # On a spare context first: a pair that fails halfway would spoil the one in use.
            for context in (ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), self.context):
                context.load_cert_chain(f"/proc/self/fd/{file.fileno()}")
        self._served = certificate + key
        self.expires = x509.load_pem_x509_certificate(certificate).not_valid_after_utc
        self.loaded.set()
        log.info("serving a certificate that expires at %s", self.expires)


def _age(certificate: x509.Certificate, now: datetime, longest_life: timedelta) -> float:
    """As a share of its life."""
    issued = certificate.not_valid_before_utc + _CLOCK_SKEW
    return (now - issued) / (min(longest_life, certificate.not_valid_after_utc - issued) or timedelta.resolution)


def _files(last: bytes, current: tuple[bytes, bytes], upcoming: tuple[bytes, bytes]) -> dict[str, bytes]:
    names = ("tls.crt", "tls.key", "next.crt", "next.key", "ca.crt")
    return dict(zip(names, (*current, *upcoming, last + current[0] + upcoming[0]), strict=True))


def _trusts(webhook: Object, bundle: bytes) -> bool:
    return all(base64.b64decode(entry["clientConfig"].get("caBundle", "")) == bundle for entry in webhook["webhooks"])


def _unchanged_since(item: Object) -> Object:
    return {"metadata": {"resourceVersion": item["metadata"]["resourceVersion"]}}


def _self_signed(host: str, now: datetime, lifetime: timedelta) -> tuple[bytes, bytes]:
    key, serial = ec.generate_private_key(ec.SECP256R1()), x509.random_serial_number()
    # Distinct names, because some verifiers try only the first trusted certificate of a name.
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, f"hami-webhook-{serial:x}")])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), serial, now - _CLOCK_SKEW, now + lifetime)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    return certificate.public_bytes(pem), key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
