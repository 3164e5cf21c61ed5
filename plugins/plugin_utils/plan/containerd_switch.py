"""Setting one boolean of a containerd plugin."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from ...module_utils import goals, nri
from ..errors import SiteError
from .containerd_files import CRI_PLUGIN, Edit, config_version, digest_of, gives, in_load_order, nested, render
from .merging import merged


@dataclass(frozen=True)
class Switch:
    goal: str
    plugin: Mapping[int, str]  # Its name from each configuration version on.
    key: str
    value: bool


NRI_ON = Switch(goals.NRI, {1: "nri", 2: nri.PLUGIN}, "disable", False)
CDI_ON = Switch(goals.CDI, CRI_PLUGIN, "enable_cdi", True)


def plan_switch(files: Mapping[str, bytes], root: str, containerd_version: str, switch: Switch) -> Edit:
    documents = dict(in_load_order(files, root))
    version = config_version(documents.get(root), containerd_version)
    plugin = switch.plugin[max(first for first in switch.plugin if first <= version)]
    # The last file with the plugin's table has the last word, whether tables merge or replace each other.
    path = next((path for path in reversed(documents) if plugin in documents[path].get("plugins", {})), root)
    document = documents.get(path, {"version": version})
    expected = merged(document, nested(("plugins", plugin), {switch.key: switch.value}))
    unchanged = Edit(path, digest_of(files, path), "", goal=switch.goal)
    heading = "" if path in files else f"version = {version}\n"
    table = render(("plugins", plugin), {switch.key: switch.value})
    candidates = [
        unchanged,
        replace(unchanged, addition="\n".join([heading, "# Added by hami.gpu.", *table, ""])),
        *(replace(unchanged, lines=[line]) for line in _changed_lines(files.get(path, b""), plugin, switch)),
    ]
    # Only a parser knows which table a line is in, so each candidate is judged by what it parses to.
    for edit in candidates:
        if gives(edit, files, expected):
            return edit
    raise SiteError(f"{path} holds {plugin} in an inline table, which cannot be added to")


def _changed_lines(content: bytes, plugin: str, switch: Switch) -> Iterator[dict[str, object]]:
    value = json.dumps(switch.value)
    setting = re.compile(rf"""\b({switch.key}["']?\s*=\s*)(true|false)\b""")
    header = re.compile(rf"""^(\s*)\[\s*plugins\s*\.\s*["']?{re.escape(plugin)}["']?\s*\]""")
    for number, line in enumerate(content.decode().split("\n"), 1):
        if found := setting.search(line):
            yield {"number": number, "before": found[0], "after": found[1] + value}
        elif found := header.match(line):
            yield {"number": number, "before": found[0], "after": f"{found[0]}\n{found[1]}  {switch.key} = {value}"}
