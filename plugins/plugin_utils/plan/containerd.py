"""What to append to containerd's configuration so that it has the NVIDIA handler."""

from collections.abc import Mapping
from functools import reduce

from ..errors import SiteError
from .containerd_files import CRI_PLUGIN, Edit, Table, config_version, digest_of, gives, in_load_order, nested, render
from .merging import merged

_RUNC = {"runtime_type": "io.containerd.runc.v2"}


def plan_edit(files: Mapping[str, bytes], root: str, containerd_version: str, handler: str, binary: str) -> Edit:
    is_1x = containerd_version.startswith("1.")
    documents = dict(in_load_order(files, root))
    version = config_version(documents.get(root), containerd_version)

    def plugin_of(path: str) -> str:
        own = documents.get(path, {}).get("version") or version
        return CRI_PLUGIN.get(version if is_1x else own, CRI_PLUGIN[3])

    sections = {
        path: document["plugins"][plugin_of(path)].get("containerd", {})
        for path, document in documents.items()
        if plugin_of(path) in document.get("plugins", {})
    }
    # In 1.x the last file with the plugin's table replaces it whole. From 2.0 tables merge.
    path = next(reversed(sections), root) if is_1x else root
    effective: Table = sections.get(path, {}) if is_1x else reduce(merged, sections.values(), {})
    runtimes = effective.get("runtimes", {})
    sha256 = digest_of(files, path)
    if handler in runtimes:
        return Edit(path, sha256, "")

    # A handler inherits nothing, and one without the default's SystemdCgroup breaks every pod that uses it.
    default_name = effective.get("default_runtime_name") or "runc"
    default = merged(_RUNC, runtimes.get(default_name, {}))
    if default["runtime_type"] != _RUNC["runtime_type"]:
        default = merged(runtimes.get("runc", {}), _RUNC)
    added = {handler: merged(default, {"options": {"BinaryName": binary}})}
    if is_1x and not runtimes:
        added = {"runc": _RUNC, **added}  # There, naming one runtime drops the built-in one.

    prefix = ("plugins", plugin_of(path), "containerd", "runtimes")
    heading = "" if path in files else f"version = {version}\n"
    lines = [line for name, table in added.items() for line in render((*prefix, name), table)]
    addition = "\n".join([heading, f"# The {handler} handler, added by hami.gpu.", *lines]) + "\n"
    edit = Edit(path, sha256, addition)
    if not gives(edit, files, merged(documents.get(path, {"version": version}), nested(prefix, added))):
        raise SiteError(f"{path} holds its runtimes in an inline table, which cannot be added to")
    return edit
