"""Which of containerd's files to edit, and under which names. The rules differ from release to release."""

from functools import reduce
from typing import Any

from ...module_utils.containerd import CRI_PLUGIN, CRI_RUNTIME_PLUGIN, NRI_PLUGIN
from ...module_utils.processes import release_of
from ..errors import SiteError
from .merging import merged
from .runtime_config import NVIDIA_RUNTIME, Files
from .toml_edits import ConfigFile, Edit, Keys, Table, value_at

_RUNC = {"runtime_type": "io.containerd.runc.v2"}
_CRI_NAMES = ("cri", CRI_PLUGIN, CRI_RUNTIME_PLUGIN)  # In versions 1, 2 and from 3.
_RUNTIMES = ("containerd", "runtimes")


class ContainerdConfig:
    def __init__(self, files: Files, root: str, containerd_version: str, drop_in: str = "") -> None:
        """With a `drop_in`, that takes every edit, and is merged over the rest."""
        self._label, self._release = f"containerd {containerd_version}", release_of(containerd_version)
        self._is_1x = self._release < (2,)
        self._tables_merge = bool(drop_in) or not self._is_1x
        self._has_drop_in = bool(drop_in)
        loaded = [ConfigFile(path, content) for path, content in files.items()]
        declared = [version for file in loaded if (version := self._version_of(file)) > 1]
        self._version = declared[-1] if declared else 1 if loaded else 2 if self._is_1x else 3
        home = drop_in or root
        self._home = ConfigFile(home, files.get(home), f"version = {self._version}\n")
        self._files = loaded if home in files else [*loaded, self._home]
        for file in loaded:  # Raises for a file of another shape.
            for plugin in file.tables("plugins"):
                file.tables("plugins", plugin, *_RUNTIMES)

    def handler(self, name: str, binary: str) -> list[Edit]:
        runtimes = self._effective(_RUNTIMES) or {}
        if name in runtimes:
            own = (*_RUNTIMES, name)
            binary = binary or value_at(runtimes[name], ("options", "BinaryName")) or NVIDIA_RUNTIME
            runtime_type = runtimes[name].get("runtime_type") or _RUNC["runtime_type"]
            return self._set((*own, "runtime_type"), runtime_type) + self._set((*own, "options", "BinaryName"), binary)

        # A handler inherits nothing, and one without the default's SystemdCgroup breaks every pod that uses it.
        default = runtimes.get(self._effective(("containerd", "default_runtime_name")), {})
        if not default.get("runtime_type", "").startswith("io.containerd.runc."):
            default = runtimes.get("runc", {})
        added = {name: merged(merged(_RUNC, default), {"options": {"BinaryName": binary or NVIDIA_RUNTIME}})}
        if self._is_1x and not runtimes:
            added = {"runc": _RUNC, **added}  # There, naming one runtime drops the built-in one.
        file, plugin = self._place((*_RUNTIMES, name))
        snapshotter = self._effective(("containerd", "snapshotter"))
        if not (self._is_1x or runtimes or CRI_RUNTIME_PLUGIN in plugin) and snapshotter not in (None, "", "overlayfs"):
            # The node's images would seem to vanish.
            raise SiteError(
                f"{file.path} names the snapshotter {snapshotter}, which {self._label} ignores in this configuration "
                "version until a runtime is named. Remove that line, or name the runc runtime"
            )
        return [file.adding(f"The {name} handler", (*plugin, *_RUNTIMES), added)]

    def default(self, name: str) -> list[Edit]:
        return self._set(("containerd", "default_runtime_name"), name)

    def cdi(self) -> list[Edit]:
        if self._release < (1, 7):
            raise SiteError(f"{self._label} has no CDI")
        return self._set(("enable_cdi",), True, unset=not self._is_1x)

    def nri(self) -> list[Edit]:
        if self._release < (1, 7):
            raise SiteError(f"{self._label} has no NRI")
        return self._enabling("nri", NRI_PLUGIN) + self._set(("disable",), False, unset=self._is_1x, is_nri=True)

    def cri(self) -> list[Edit]:
        """Docker's package turns it off."""
        return self._enabling(*_CRI_NAMES, "io.containerd.cri.v1.images")

    def _version_of(self, file: ConfigFile) -> int:
        newest = 2 if self._is_1x else 3 if self._release < (2, 3) else 4
        if isinstance(version := file.document.get("version", 1), str):
            raise SiteError(f"{file.path} has its version in quotes, where containerd takes only a number")
        if version not in range(newest + 1):
            raise SiteError(f"{file.path} has version {version!r}, and {self._label} reads versions 1 to {newest}")
        return int(version)

    def _enabling(self, *plugins: str) -> list[Edit]:
        disabling = (file for file in self._files if file.names("disabled_plugins") & set(plugins))
        return [file.without_items("disabled_plugins", plugins) for file in disabling]

    def _set(self, keys: Keys, value: str | bool, unset: bool | None = None, is_nri: bool = False) -> list[Edit]:
        current = self._effective(keys, is_nri)
        if (unset if current is None else current) == value:
            return []
        file, plugin = self._place(keys, is_nri)
        return [file.setting((*plugin, *keys), value)]

    def _effective(self, keys: Keys, is_nri: bool = False) -> Any:
        return value_at(reduce(merged, (table for _, table in self._sections(is_nri)), {}), keys)

    def _place(self, keys: Keys, is_nri: bool = False) -> tuple[ConfigFile, Keys]:
        """The file that has the last word on a setting, and the plugin's table in it."""
        sections = [] if self._has_drop_in else self._sections(is_nri)
        deciding = [file for file, table in sections if not self._tables_merge or value_at(table, keys) is not None]
        file = deciding[-1] if deciding else self._home
        return file, self._plugin(file, is_nri)

    def _sections(self, is_nri: bool) -> list[tuple[ConfigFile, Table]]:
        """In 1.x the last file with a plugin's table replaces it whole. From 2.0 tables merge."""
        sections = [(file, value_at(file.document, self._plugin(file, is_nri))) for file in self._files]
        return [(file, table) for file, table in sections if table is not None][0 if self._tables_merge else -1 :]

    def _plugin(self, file: ConfigFile, is_nri: bool) -> Keys:
        if is_nri:
            return "plugins", "nri" if self._is_1x and self._version == 1 else NRI_PLUGIN
        if self._is_1x:
            return "plugins", _CRI_NAMES[self._version - 1]
        if self._release < (2, 3):
            # The merged result is migrated only if the last version read is 2, and its newer table wins.
            newer = ("plugins", CRI_RUNTIME_PLUGIN, *_RUNTIMES)
            is_migrated = self._version == 2 and not any(value_at(one.document, newer) for one in self._files)
            return "plugins", CRI_PLUGIN if is_migrated else CRI_RUNTIME_PLUGIN
        # Each file is migrated by itself, and may use a later version's name.
        names = _CRI_NAMES[min(file.document.get("version") or 1, 3) - 1 :]
        return "plugins", next((name for name in names[::-1] if name in file.document.get("plugins", {})), names[0])
