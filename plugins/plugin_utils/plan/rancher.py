"""k3s and RKE2, which write containerd's file anew at each start. Their templates are only ever appended to."""

from pathlib import PurePosixPath

from ...module_utils.processes import release_of
from ..errors import SiteError
from .containerd import ContainerdConfig
from .runtime_config import Files
from .toml_edits import ConfigFile, Edit

_BASE = '{{ template "base" . }}\n'


class RancherConfig:
    def __init__(self, files: Files, generated: str, containerd_version: str, settings: str) -> None:
        names = ["config.toml.tmpl"]
        if release_of(containerd_version) >= (2,):
            names.insert(0, "config-v3.toml.tmpl")
        paths = [str(PurePosixPath(generated).with_name(name)) for name in names]
        template = next((path for path in paths if path in files), paths[0])
        self._template = ConfigFile(template, files.get(template), _BASE)
        self._settings = ConfigFile(settings, files.get(settings))
        self._generated = generated
        loaded = {path: content for path, content in files.items() if path != settings and not path.endswith(".tmpl")}
        self._containerd = ContainerdConfig(loaded, generated, containerd_version)

    def handler(self, name: str, binary: str) -> list[Edit]:
        """The service adds it by itself when it starts and finds NVIDIA's runtime."""
        text = self._template.content
        if text is not None and not any(word in text for word in (b'"base"', b"ExtraRuntimes", name.encode())):
            raise SiteError(f"{self._template.path} neither extends the base template nor has the {name} handler")
        return []

    def default(self, name: str) -> list[Edit]:
        if b"default-runtime" in (self._settings.content or b""):
            return []
        return [self._settings.appending("The default runtime", [f"default-runtime: {name}"])]

    def cdi(self) -> list[Edit]:
        return [moved for edit in self._containerd.cdi() for moved in self._in_template("enable_cdi", edit)]

    def nri(self) -> list[Edit]:
        return [moved for edit in self._containerd.nri() for moved in self._in_template("NRI", edit)]

    def _in_template(self, subject: str, edit: Edit) -> list[Edit]:
        if edit.path != self._generated:
            return [edit]
        if edit.lines:
            raise SiteError(f"{subject} needs a change inside the text of the template {self._template.path}")
        moved = self._template.appending(subject, edit.addition.splitlines()[2:])
        return [] if moved.addition.encode() in (self._template.content or b"") else [moved]
