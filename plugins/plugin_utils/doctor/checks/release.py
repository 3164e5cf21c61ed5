"""Whether the Helm release is there, whole and as it was installed."""

from collections.abc import Iterator

from ...checks.finding import Finding
from ...site.helm import RELEASE
from ...text import listed
from ..catalogue import finding
from ..snapshot import Snapshot


def check_release(snapshot: Snapshot) -> Iterator[Finding]:
    cluster, namespace = snapshot.cluster, snapshot.namespace
    subject = f"Helm release {namespace}/{RELEASE}"
    if cluster.release is None:
        yield finding("not-installed", subject, "it does not exist")
    elif snapshot.is_installed:
        if cluster.release.status == "failed":
            yield finding("release-failed", subject, cluster.release.description)
        if cluster.missing_objects:
            yield finding("release-incomplete", subject, f"it has lost {listed(cluster.missing_objects)}")
        for edited, changes in snapshot.edits.items():
            found = f"it differs from the release in {listed(changes)}"
            yield finding("release-edited", edited, found, namespace=namespace, object=edited.lower())
        switches = {"platform.openshift": snapshot.values["platform"]["openshift"]}
        switches["selinux.enabled"] = snapshot.values["selinux"]["enabled"]
        if snapshot.survey.is_openshift and (off := [name for name, is_on in switches.items() if not is_on]):
            yield finding("openshift-values-off", subject, f"the cluster is OpenShift, and it lacks {listed(off)}")
