"""What our drop-in must hold for CRI-O. No other file is edited."""

from pathlib import PurePosixPath

from ...module_utils.goals import is_nvidias
from ..errors import SiteError
from .runtime_config import NVIDIA_RUNTIME, Files
from .toml_edits import ConfigFile, Edit, Keys, value_at

_RUNTIMES = ("crio", "runtime", "runtimes")
_DEFAULT = ("crio", "runtime", "default_runtime")
# These would put another program in the handler's place.
_NOT_INHERITED = ("inherit_default_runtime", "platform_runtime_paths", "runtime_config_path")
_BUILT_IN = {"monitor_env": ["PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"]}


class CrioConfig:
    def __init__(self, files: Files, drop_in: str, running_default: str = "") -> None:
        self._own = ConfigFile(drop_in, files.get(drop_in))
        self._files = [ConfigFile(path, content) for path, content in files.items()]
        self._running_default = running_default
        # A later file's table of the same name replaces a handler whole.
        self._runtimes = {name: table for file in self._files for name, table in file.tables(*_RUNTIMES).items()}

    @property
    def low_level_runtime(self) -> str:
        """The path or name of what runs containers now, which NVIDIA's runtime should hand its own to."""
        name = self._model_name
        return str(self._runtimes.get(name, {}).get("runtime_path") or name)

    def handler(self, name: str, binary: str) -> list[Edit]:
        model, present = self._runtimes.get(self._model_name, _BUILT_IN), self._runtimes.get(name)
        wanted = {"runtime_path": binary or (present or {}).get("runtime_path") or NVIDIA_RUNTIME}
        # Packaged CRI-O keeps conmon off PATH, and does not start with a handler that cannot find it.
        if model.get("monitor_path") and not (present or {}).get("monitor_path"):
            wanted["monitor_path"] = model["monitor_path"]
        changes = {key: value for key, value in wanted.items() if (present or {}).get(key) != value}
        if not changes:
            return []
        self._check_last_word((*_RUNTIMES, name))
        if value_at(self._own.document, (*_RUNTIMES, name)) is not None:
            return [self._own.setting((*_RUNTIMES, name, key), value) for key, value in changes.items()]
        table = {key: value for key, value in (present or model).items() if key not in _NOT_INHERITED}
        return [self._own.adding(f"The {name} handler", _RUNTIMES, {name: {**table, "runtime_type": "oci", **wanted}})]

    def default(self, name: str) -> list[Edit]:
        return [] if self._effective(_DEFAULT) == name else self._set(_DEFAULT, name)

    def cdi(self) -> list[Edit]:
        if self._effective(("crio", "runtime", "cdi_spec_dirs")) == []:
            raise SiteError("CRI-O's cdi_spec_dirs is empty")
        return []

    def nri(self) -> list[Edit]:
        """Written out, since it is on by default only from 1.30."""
        keys = ("crio", "nri", "enable_nri")
        return [] if self._effective(keys) else self._set(keys, True)

    @property
    def _model_name(self) -> str:
        """The default handler, unless that is NVIDIA's or a virtual machine's."""
        names = [name for name in (self._effective(_DEFAULT), self._running_default) if name]
        for name in map(str, [*names, *(name for name in ("crun", "runc") if name in self._runtimes)]):
            table = self._runtimes.get(name, {})
            if not is_nvidias(table.get("runtime_path") or name) and (table.get("runtime_type") or "oci") == "oci":
                return name
        return "crun"

    def _effective(self, keys: Keys) -> object:
        values = [value_at(file.document, keys) for file in self._files]
        return next((value for value in reversed(values) if value is not None), None)

    def _set(self, keys: Keys, value: str | bool) -> list[Edit]:
        self._check_last_word(keys)
        return [self._own.setting(keys, value)]

    def _check_last_word(self, keys: Keys) -> None:
        own = PurePosixPath(self._own.path)
        for file in self._files:
            path = PurePosixPath(file.path)
            if path.is_relative_to(own.parent) and path > own and value_at(file.document, keys) is not None:
                raise SiteError(f"{path} loads after {own.name} and sets {'.'.join(keys)}")
