"""Whether the Helm release is there, whole and as it was installed."""

from collections.abc import Iterator

from ...checks.finding import Finding
from ...plan.selinux import selinux_values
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
        if snapshot.survey.is_openshift and not snapshot.values["platform"]["openshift"]:
            yield finding("openshift-off", subject, "the cluster is OpenShift, and platform.openshift is off")
        if selinux_values(snapshot.survey) and not snapshot.values["selinux"]["enabled"]:
            yield finding("selinux-off", subject, "the nodes have SELinux, and selinux.enabled is off")
