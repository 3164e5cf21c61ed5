"""The real containerd judges our edits. These use the lab's programs, and not the lab.

HAMI_CONTAINERD names one more containerd to ask.
"""

import copy
import os
import subprocess
import tomllib

import pytest

from ansible_collections.hami.gpu.plugins.module_utils.containerd import state_of
from ansible_collections.hami.gpu.plugins.module_utils.dumps import read_dump
from ansible_collections.hami.gpu.plugins.module_utils.processes import release_of, version_of
from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from lab import debian
from tests.support.runtimes import EVERYTHING, NRI, SECRET, V2, V3, containerd_edits, converge, corpus, lay_out, runc

PROGRAMS = {
    "1.7": lambda: debian.node_tree() / "usr/bin/containerd",
    "2": lambda: debian.containerd_2_tree() / "usr/bin/containerd",
    **({"given": lambda: os.environ["HAMI_CONTAINERD"]} if "HAMI_CONTAINERD" in os.environ else {}),
}
CRI_OFF = 'disabled_plugins = ["cri"]'
IMPORTS = 'imports = ["conf.d/*.toml"]'
OFF = f'version = 2\n[plugins."{V2}"]\nenable_cdi = false\n{runc(V2)}\n[plugins."{NRI}"]\ndisable = true'
LAYOUTS = {
    "absent": {},
    "empty": {"config.toml": ""},
    "as Docker ships it": {"config.toml": CRI_OFF},
    "version 1": {"config.toml": runc("cri")},
    "windows line ends": {"config.toml": (OFF + SECRET).replace("\n", "\r\n")},
    "dotted keys": {"config.toml": f'version = 2\n[plugins."{V2}"]\ncontainerd.default_runtime_name = "runc"\n'},
    "a mirror in an import": {
        "config.toml": f"version = 2\n{IMPORTS}\n{runc(V2)}",
        "conf.d/mirror.toml": f'version = 2\n[plugins."{V2}".registry]\nconfig_path = "/certs"',
    },
    "off in an import": {"config.toml": f"version = 2\n{IMPORTS}", "conf.d/off.toml": OFF},
    "off in both": {"config.toml": f"{IMPORTS}\n{OFF}", "conf.d/off.toml": OFF},
    "an import with no version": {"config.toml": f"version = 2\n{IMPORTS}", "conf.d/a.toml": runc(V2)},
    "an older import": {"config.toml": f"version = 3\n{IMPORTS}\n{runc(V3)}", "conf.d/a.toml": f"version = 2{SECRET}"},
    "a folder that is not imported": {"config.toml": "version = 3", "conf.d/a.toml": f"version = 3\n{runc(V3)}"},
}


@pytest.fixture(scope="module", params=PROGRAMS)
def containerd(request):
    return str(PROGRAMS[request.param]())


def dump(containerd, folder):
    root = folder / "config.toml"
    command = [containerd, "--config", root, "config", "dump" if root.exists() else "default"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def in_force(table, *keys):
    """A dump spells out some empty values, and the built-in sandbox mode, only for some runtimes."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from in_force(value, *keys, key)
        elif value and value != "podsandbox" and key != "imports":
            yield (*keys, key), value


def judge(containerd, folder, options):
    version, root = version_of(containerd), folder / "config.toml"
    if root.exists() and (text := root.read_text()).count(CRI_OFF):  # A dump leaves a disabled plugin out.
        root.write_text(text.replace(CRI_OFF, ""))
        before = dump(containerd, folder)
        root.write_text(text)
    else:
        before = dump(containerd, folder)
    if before.returncode or (version < "2" and root.exists() and "version = 3" in root.read_text()):
        with pytest.raises(SiteError, match="reads versions 1 to"):
            containerd_edits(folder, version)
        return
    converge(containerd_edits, folder, version, **options)
    after = dump(containerd, folder)
    assert after.returncode == 0, after.stderr
    assert state_of(read_dump(after.stdout)).goals >= {"nvidia", *options}

    expected, actual = tomllib.loads(before.stdout), tomllib.loads(after.stdout)
    plugin = V2 if release_of(version) < (2,) else V3
    section = expected["plugins"][plugin]["containerd"]
    if "nvidia" not in section["runtimes"]:
        model = section["runtimes"].get(section["default_runtime_name"]) or section["runtimes"]["runc"]
        section["runtimes"]["nvidia"] = handler = copy.deepcopy(model)
        handler["options"] = {**(handler.get("options") or {}), "BinaryName": "/usr/bin/nvidia-container-runtime"}
    if options:
        section["default_runtime_name"] = "nvidia"
        expected["plugins"][plugin]["enable_cdi"] = True
        expected["plugins"][NRI]["disable"] = False
    assert dict(in_force(actual)) == dict(in_force(expected))


@pytest.mark.parametrize("options", [{}, EVERYTHING], ids=["handler", "everything"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_only_what_was_asked_for_changes(containerd, tmp_path, layout, options):
    lay_out(tmp_path, LAYOUTS[layout])
    judge(containerd, tmp_path, options)


@pytest.mark.parametrize("options", [{}, EVERYTHING], ids=["handler", "everything"])
@pytest.mark.parametrize("path", corpus("containerd/*.toml"), ids=lambda path: path.name)
def test_real_configurations_come_out_right(containerd, tmp_path, path, options):
    text = path.read_text().replace("/etc/containerd/conf.d", "conf.d").replace("/etc/cri/conf.d", "conf.d")
    imported = (
        {"conf.d/cri.toml": path.with_name("dropin-talos-nvidia.part").read_text()} if "talos" in path.name else {}
    )
    lay_out(tmp_path, {"config.toml": text, **imported})
    judge(containerd, tmp_path, options)
    comments = [line for line in text.splitlines() if line.lstrip().startswith("#")]
    assert set(comments) <= set((tmp_path / "config.toml").read_text().splitlines())
