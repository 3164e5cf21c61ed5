"""A stand-in for two of OpenShift's parts: admission by SCC, and the service CA."""

import base64
import json
import ssl
import subprocess
import tempfile
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from lab.layout import HUB_ADDRESS
from tests.stand_ins.api import apply, cluster, define, keep_reconciling

PORT = 8443
PROJECT_UID = 1000730000
SCCS = "/apis/security.openshift.io/v1/securitycontextconstraints"
WEBHOOKS = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations"
RESTRICTED = {
    "metadata": {"name": "restricted-v2"},
    "runAsUser": {"type": "MustRunAsRange"},
    "volumes": ["configMap", "downwardAPI", "emptyDir", "persistentVolumeClaim", "projected", "secret"],
}


@cache
def certificate(subject):
    folder = Path(tempfile.mkdtemp())
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout tls.key -out tls.crt"
    names = ["-subj", "/CN=stand-in", "-addext", f"subjectAltName={subject}"]
    subprocess.run([*request.split(), *names], cwd=folder, check=True, capture_output=True)
    return folder


def encoded(path):
    return base64.b64encode(path.read_bytes()).decode()


def containers_of(spec):
    return [*spec.get("initContainers", ()), *spec["containers"]]


def allows(scc, spec):
    contexts = [spec.get("securityContext", {}), *(one.get("securityContext", {}) for one in containers_of(spec))]
    rule = scc["runAsUser"]
    users = {context["runAsUser"] for context in contexts if "runAsUser" in context}
    needs = {
        "allowPrivilegedContainer": any(context.get("privileged") for context in contexts),
        "allowHostPID": spec.get("hostPID"),
        "allowHostIPC": spec.get("hostIPC"),
        "allowHostNetwork": spec.get("hostNetwork"),
        "allowHostDirVolumePlugin": any("hostPath" in volume for volume in spec.get("volumes", ())),
    }
    return (
        all(scc.get(permission) for permission, is_needed in needs.items() if is_needed)
        and {kind for volume in spec.get("volumes", ()) for kind in volume} <= {"name", *scc["volumes"]}
        and (rule["type"] == "RunAsAny" or users <= {rule.get("uid", PROJECT_UID)})
    )


def may_use(namespace, account, scc):
    resource = {"group": "security.openshift.io", "resource": "securitycontextconstraints", "verb": "use"}
    question = {
        "user": f"system:serviceaccount:{namespace}:{account}",
        "resourceAttributes": {**resource, "name": scc["metadata"]["name"], "namespace": namespace},
    }
    return cluster.create("/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": question})["status"]["allowed"]


def admit(request):
    pod = request["object"]
    spec = pod["spec"]
    granted = (scc for scc in cluster.items(SCCS) if may_use(request["namespace"], spec["serviceAccountName"], scc))
    if not (scc := next((scc for scc in (RESTRICTED, *granted) if allows(scc, spec)), None)):
        return {"allowed": False, "status": {"message": "unable to validate against any security context constraint"}}
    if scc is RESTRICTED:
        spec["securityContext"] = {"fsGroup": PROJECT_UID, "seccompProfile": {"type": "RuntimeDefault"}}
        for container in containers_of(spec):
            forced = {"runAsNonRoot": True, "allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
            container["securityContext"] = {**container.get("securityContext", {}), **forced, "runAsUser": PROJECT_UID}
    annotations = {**pod["metadata"].get("annotations", {}), "openshift.io/scc": scc["metadata"]["name"]}
    patch = [
        {"op": "replace", "path": "/spec", "value": spec},
        {"op": "add", "path": "/metadata/annotations", "value": annotations},
    ]
    return {"allowed": True, "patchType": "JSONPatch", "patch": base64.b64encode(json.dumps(patch).encode()).decode()}


class Admission(BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({**review, "response": {"uid": request["uid"], **admit(request)}}).encode())


def serve_admission():
    files, context = certificate(f"IP:{HUB_ADDRESS}"), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(files / "tls.crt", files / "tls.key")
    server = ThreadingHTTPServer((HUB_ADDRESS, PORT), Admission)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    exempt = {"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["kube-system", "gpu-operator"]}
    webhook = {
        "name": "scc.openshift.io",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"url": f"https://{HUB_ADDRESS}:{PORT}", "caBundle": encoded(files / "tls.crt")},
        "namespaceSelector": {"matchExpressions": [exempt]},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}],
    }
    cluster.create(WEBHOOKS, {"metadata": {"name": "scc"}, "webhooks": [webhook]})


def issue_certificates():
    for service in cluster.items("/api/v1/services"):
        metadata = service["metadata"]
        if secret := metadata.get("annotations", {}).get("service.beta.openshift.io/serving-cert-secret-name"):
            files = certificate(f"DNS:{metadata['name']}.{metadata['namespace']}.svc")
            owner = {"apiVersion": "v1", "kind": "Service", "name": metadata["name"], "uid": metadata["uid"]}
            item = {
                "apiVersion": "v1",
                "kind": "Secret",
                "metadata": {"name": secret, "ownerReferences": [owner]},
                "data": {path.name: encoded(path) for path in files.iterdir()},
            }
            apply(f"/api/v1/namespaces/{metadata['namespace']}/secrets", item)
    for item in cluster.items(WEBHOOKS):
        if item["metadata"].get("annotations", {}).get("service.beta.openshift.io/inject-cabundle") == "true":
            for client in (webhook["clientConfig"] for webhook in item["webhooks"]):
                host = "{name}.{namespace}.svc".format(**client["service"])
                client["caBundle"] = encoded(certificate(f"DNS:{host}") / "tls.crt")
            cluster.patch(f"{WEBHOOKS}/{item['metadata']['name']}", item)


if __name__ == "__main__":
    define("security.openshift.io", "SecurityContextConstraints", "securitycontextconstraints")
    serve_admission()
    keep_reconciling(issue_certificates)
