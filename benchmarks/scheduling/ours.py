"""Our scheduler, with the chart's commands, configuration and admission policies."""

import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

import yaml
from yarl import URL

from hami.model.objects import Object

from .. import REPOSITORY
from .chart import Release
from .contender import Contender
from .control_plane import ControlPlane
from .objects import RELEASE_NAMESPACE
from .processes import Process, running

ADMISSION = "/apis/admissionregistration.k8s.io/v1"
# There for our runs only: the API server evaluates the policies for each binding, which is our cost and nobody else's.
INSTALLED = {
    "Secret": f"/api/v1/namespaces/{RELEASE_NAMESPACE}/secrets",
    "ValidatingAdmissionPolicy": f"{ADMISSION}/validatingadmissionpolicies",
    "ValidatingAdmissionPolicyBinding": f"{ADMISSION}/validatingadmissionpolicybindings",
}


class Ours(Contender):
    name = "ours"

    def __init__(self, cluster: ControlPlane, folder: Path) -> None:
        super().__init__(cluster)
        self._release = Release(folder)

    def configuration(self) -> Object:
        words, _ = self._release.command("kube-scheduler")
        path = next(word.removeprefix("--config=") for word in words if word.startswith("--config="))
        configuration: Object = yaml.safe_load(Path(path).read_text())
        return configuration

    def kube_scheduler_command(self) -> tuple[Sequence[str], Mapping[str, str]]:
        words, environment = self._release.command("kube-scheduler")
        return [word for word in words if not word.startswith("--config=")], environment

    @asynccontextmanager
    async def extenders(self) -> AsyncIterator[Sequence[Process]]:
        for kind, path in INSTALLED.items():
            await self.cluster.api.create_all(path, self._release.objects(kind))
        (_python, *arguments), environment = self._release.command("vgpu-scheduler-extender")
        environment |= {"KUBECONFIG": str(self.cluster.kubeconfig), "PYTHONPATH": str(REPOSITORY / "runtime")}
        with running("extender", [sys.executable, "-B", *arguments], environment) as extender:
            await extender.wait_for_port(URL(self.configuration()["extenders"][0]["urlPrefix"]).port or 80)
            yield (extender,)
        for path in INSTALLED.values():
            await self.cluster.api.send("DELETE", path)
