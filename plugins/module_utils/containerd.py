"""containerd, alone or inside a distribution."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from .config_files import containerd_files
from .cri import containerd_config
from .dumps import Tables, children, read_dump
from .goals import State
from .processes import is_listening, run
from .runtime import CONTAINERD, Runtime, Sight, require

DEFAULT_CONFIG = "/etc/containerd/config.toml"
NRI_PLUGIN = "io.containerd.nri.v1.nri"
CRI_PLUGIN, CRI_RUNTIME_PLUGIN = "io.containerd.grpc.v1.cri", "io.containerd.cri.v1.runtime"
_PIN_LABEL = "io.cri-containerd.pinned"


def state_of(tables: Tables) -> State:
    """Of what `containerd config dump` prints."""
    cri = ("plugins", CRI_RUNTIME_PLUGIN if ("plugins", CRI_RUNTIME_PLUGIN) in tables else CRI_PLUGIN)
    runtimes = (*cri, "containerd", "runtimes")
    return State(
        {
            name: tables.get((*runtimes, name, "options"), {}).get("BinaryName", "")
            for name in children(tables, *runtimes)
        },
        tables.get((*cri, "containerd"), {}).get("default_runtime_name", ""),
        has_cdi=tables.get(cri, {}).get("enable_cdi", str(CRI_RUNTIME_PLUGIN in cri).lower()) == "true",
        has_nri=tables.get(("plugins", NRI_PLUGIN), {}).get("disable") == "false",
    )


@dataclass(frozen=True)
class Containerd(Runtime):
    name = CONTAINERD

    ctr: tuple[str, ...] = ()  # The command, when it is not the program beside containerd.

    def files(self) -> list[str]:
        return containerd_files(self.config)

    def configured(self) -> State:
        return state_of(self._dump(self.config))

    def look(self) -> Sight:
        cri, tables = containerd_config(self.socket), self._dump(self.config)
        runtimes, nri = cri["containerd"]["runtimes"], tables.get(("plugins", NRI_PLUGIN), {})
        configured = state_of(tables)
        running = State(
            {name: (runtime.get("options") or {}).get("BinaryName", "") for name, runtime in runtimes.items()},
            cri["containerd"]["defaultRuntimeName"],
            has_cdi=configured.has_cdi if cri.get("enableCDI") is None else cri["enableCDI"],
            has_nri=bool(nri) and is_listening(nri["socket_path"]),
        )
        tasks = Path(cri["stateDir"]).parent / "io.containerd.runtime.v2.task/k8s.io"
        return Sight(running, configured, nri, tasks.glob("*/config.json"))

    def images_of(self, repository: str) -> list[str]:
        """With the names by digest that the CRI adds, unless another repository has the same image."""
        rows = [line.split() for line in self._ctr("images", "list").splitlines()[1:]]
        digests = {name: digest for name, _, digest, *_ in rows}
        own = [name for name in digests if name.startswith((f"{repository}:", f"{repository}@"))]
        ids = [name for name in digests if name.startswith("sha256:")]
        unshared = {digests[name] for name in own} - {digests[name] for name in digests.keys() - {*own, *ids}}
        return own + [name for name in ids if digests[name] in unshared]

    def pinned_images(self, prefix: str) -> list[str]:
        pinned = self._ctr("images", "list", "--quiet", f'labels."{_PIN_LABEL}"==pinned').split()
        return [image for image in pinned if image.startswith(prefix)]

    def remove_images(self, repository: str) -> list[str]:
        if names := self.images_of(repository):
            self._ctr("images", "delete", "--sync", *names)
        return names

    def import_and_pin(self, archive: str, reference: str, keep: str = "") -> None:
        """Earlier tags but `keep` lose their pin, so the kubelet removes them once unused and short of space."""
        earlier = set(self.pinned_images(reference.rpartition(":")[0] + ":")) - {reference, keep}
        self._ctr("images", "import", archive)
        self._ctr("images", "label", reference, f"{_PIN_LABEL}=pinned")
        for image in earlier:
            self._ctr("images", "label", image, f"{_PIN_LABEL}=")

    def _dump(self, config: str) -> Tables:
        # containerd 1 runs without a file, but does not dump without one.
        return read_dump(run(self.binary, "--config", config, "config", "dump" if Path(config).exists() else "default"))

    def _ctr(self, *arguments: str) -> str:
        ctr = self.ctr or (str(Path(self.binary).with_name("ctr")),)
        return run(*ctr, "--address", self.socket, "--namespace", "k8s.io", *arguments, timeout=600)


class Rancher(Containerd):
    """k3s and RKE2 write `config` anew at each start, from a template and the runtimes on their PATH."""

    def files(self) -> list[str]:
        templates = [str(Path(self.config).with_name(name)) for name in ("config-v3.toml.tmpl", "config.toml.tmpl")]
        return [*super().files(), *templates, self.drop_in]

    def validate(self, goals: Iterable[str]) -> None:
        """Only the service can fill in its template. The controller has tried each addition on the last result."""


class K0s(Containerd):
    """With containerd 1, k0s itself merges the drop-ins at each start, so no dump shows a new one."""

    def files(self) -> list[str]:
        return [*super().files(), self.drop_in]

    def validate(self, goals: Iterable[str]) -> None:
        state, own = self.configured(), state_of(self._dump(self.drop_in))
        own = replace(own, handlers={**state.handlers, **own.handlers})
        require(state, [goal for goal in goals if goal not in own.goals], f"{self.name} would not load")
