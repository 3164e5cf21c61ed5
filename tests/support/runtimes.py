"""Runtime configurations in a folder, edited as the modules and `site` edit them."""

import os
import shutil
from dataclasses import asdict
from pathlib import Path

from ansible_collections.hami.gpu.plugins.module_utils.config_files import containerd_files, crio_files, packed
from ansible_collections.hami.gpu.plugins.module_utils.crio import DROP_IN
from ansible_collections.hami.gpu.plugins.module_utils.editing import results_of, write_files
from ansible_collections.hami.gpu.plugins.plugin_utils.config_action import edits_for
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.containerd import ContainerdConfig
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.crio import CrioConfig
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.runtime_config import unpacked
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.toml_edits import combined

BINARY = "/usr/bin/nvidia-container-runtime"
V2, V3, NRI = "io.containerd.grpc.v1.cri", "io.containerd.cri.v1.runtime", "io.containerd.nri.v1.nri"
RUNC_V2 = "io.containerd.runc.v2"
EVERYTHING = {"default": True, "cdi": True, "nri": True}
SECRET = f'\n[plugins."{V2}".registry.configs."r".auth]\npassword = "hunter2"\n'
PACKAGED_CRIO = """[crio.runtime]
default_runtime = "crun"
[crio.runtime.runtimes.crun]
runtime_path = "/usr/libexec/crio/crun"
runtime_root = "/run/crun"
monitor_path = "/usr/libexec/crio/conmon"
"""
_OPTIONS = {"handler": "nvidia", "binary": None, "default": False, "cdi": False, "nri": False}


def runc(plugin):
    table = f'plugins."{plugin}".containerd.runtimes.runc'
    return f'[{table}]\nruntime_type = "{RUNC_V2}"\n[{table}.options]\nSystemdCgroup = true'


def corpus(pattern):
    folder = os.environ.get("HAMI_CORPUS")
    return sorted(Path(folder).glob(pattern)) if folder else []


def lay_out(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def containerd_edits(folder, version, **options):
    root = str(folder / "config.toml")
    config = ContainerdConfig(unpacked(packed(containerd_files(root))), root, version)
    return combined(config.cri() + edits_for(config, _OPTIONS | options))


def crio_edits(folder, **options):
    files = unpacked(packed(crio_files(str(folder / "crio.conf"), str(folder / "crio.conf.d"))))
    return combined(edits_for(CrioConfig(files, str(folder / "crio.conf.d" / DROP_IN)), _OPTIONS | options))


def converge(plan, *arguments, **options):
    """Makes the edits, and checks that none is left to make."""
    edits = plan(*arguments, **options)
    write_files(results_of(map(asdict, edits)), shutil.move)
    assert plan(*arguments, **options) == []
    return edits
