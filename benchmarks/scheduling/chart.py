"""The scheduler's pod, as the chart renders it, turned into commands for this machine."""

import re
import socket
from base64 import b64decode
from pathlib import Path

import yaml

from hami.model.objects import Object
from lab.commands import run
from lab.layout import KUBERNETES_VERSION

from .. import REPOSITORY
from .objects import RELEASE_NAMESPACE, SCHEDULER_NAME


class Release:
    def __init__(self, folder: Path) -> None:
        """The containers' volumes go under the folder."""
        rendered = run(
            *("helm", "template", "hami", REPOSITORY / "runtime/chart"),
            *(f"--namespace={RELEASE_NAMESPACE}", f"--kube-version={KUBERNETES_VERSION}"),
            "--set=scheduler.extender.image.repository=unused,devicePlugin.image.repository=unused",
        )
        self._objects = {
            (item["kind"], item["metadata"]["name"]): item for item in yaml.safe_load_all(rendered) if item
        }
        self._pod = self._objects["Deployment", SCHEDULER_NAME]["spec"]["template"]["spec"]
        self._folder = folder
        for volume in self._pod["volumes"]:
            (folder / volume["name"]).mkdir()
            for name, content in self._files(volume).items():
                (folder / volume["name"] / name).write_bytes(content)

    def objects(self, kind: str) -> list[Object]:
        return [item for item in self._objects.values() if item["kind"] == kind]

    def command(self, container_name: str) -> tuple[list[str], dict[str, str]]:
        """With its environment."""
        container = next(entry for entry in self._pod["containers"] if entry["name"] == container_name)
        words = [*container["command"], *container.get("args", ())]
        for mount in container.get("volumeMounts", ()):
            here = self._folder / mount["name"] / mount.get("subPath", "")
            words = [re.sub(rf"(^|=){re.escape(mount['mountPath'])}(?=/|$)", rf"\1{here}", word) for word in words]
        return words, {variable["name"]: _value(variable) for variable in container.get("env", ())}

    def _files(self, volume: Object) -> dict[str, bytes]:
        match volume:
            case {"configMap": {"name": name}}:
                return {key: text.encode() for key, text in self._objects["ConfigMap", name]["data"].items()}
            case {"secret": {"secretName": name}} if ("Secret", name) in self._objects:
                return {key: b64decode(text) for key, text in self._objects["Secret", name]["data"].items()}
        return {}


def _value(variable: Object) -> str:
    if "valueFrom" not in variable:
        return str(variable["value"])
    fields = {"metadata.name": socket.gethostname(), "metadata.namespace": RELEASE_NAMESPACE}
    return fields[variable["valueFrom"]["fieldRef"]["fieldPath"]]
