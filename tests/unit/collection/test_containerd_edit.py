import base64
import os
import tomllib
from pathlib import Path

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.containerd import plan_edit
from ansible_collections.hami.gpu.plugins.plugin_utils.site.hosts import digest_snapshot

ROOT = "/etc/containerd/config.toml"
DROP_IN = "/etc/containerd/conf.d/10-site.toml"
BINARY = "/usr/bin/nvidia-container-runtime"
V2, V3 = "io.containerd.grpc.v1.cri", "io.containerd.cri.v1.runtime"
RUNC_V2 = "io.containerd.runc.v2"
SYSTEMD_HANDLER = {"runtime_type": RUNC_V2, "options": {"SystemdCgroup": True, "BinaryName": BINARY}}


def runc(plugin):
    table = f'plugins."{plugin}".containerd.runtimes.runc'
    return f'[{table}]\nruntime_type = "{RUNC_V2}"\n[{table}.options]\nSystemdCgroup = true'


def edited(files, containerd_version):
    files = {path: text.encode() for path, text in files.items()}
    edit = plan_edit(files, ROOT, containerd_version, "nvidia", BINARY)
    files[edit.path] = files.get(edit.path, b"") + edit.addition.encode()
    assert plan_edit(files, ROOT, containerd_version, "nvidia", BINARY).addition == ""
    return edit.path, tomllib.loads(files[edit.path].decode("utf-8-sig"))


@pytest.mark.parametrize(
    ("heading", "plugin", "containerd_version"),
    [("", "cri", "1.7.24"), ("version = 2", V2, "1.7.24"), ("version = 2", V2, "2.1.9"), ("version = 3", V3, "2.1.9")],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_handler_copies_the_default_runtime_in_the_files_own_version(heading, plugin, containerd_version, newline):
    _, config = edited({ROOT: f"{heading}\n{runc(plugin)} # no newline".replace("\n", newline)}, containerd_version)
    assert config["plugins"][plugin]["containerd"]["runtimes"]["nvidia"] == SYSTEMD_HANDLER


@pytest.mark.parametrize(
    ("containerd_version", "version", "plugin", "handlers"),
    [("1.7.24", 2, V2, {"runc", "nvidia"}), ("2.1.9", 3, V3, {"nvidia"})],
)
def test_an_absent_file_is_created_and_runc_stays(containerd_version, version, plugin, handlers):
    _, config = edited({}, containerd_version)
    assert config["version"] == version
    assert set(config["plugins"][plugin]["containerd"]["runtimes"]) == handlers


def test_on_1x_the_import_that_replaces_the_table_is_edited():
    root = f'version = 2\nimports = ["conf.d/*.toml"]\n[plugins."{V2}"]\nsandbox_image = "ignored"'
    path, config = edited({ROOT: root, DROP_IN: runc(V2)}, "1.7.24")
    assert path == DROP_IN
    assert config["plugins"][V2]["containerd"]["runtimes"]["nvidia"] == SYSTEMD_HANDLER


@pytest.mark.parametrize("imports", ['imports = ["/etc/containerd/conf.d/*.toml"]', ""], ids=["named", "by default"])
def test_on_2x_the_root_is_edited_with_what_imports_add(imports):
    path, config = edited({ROOT: f"version = 3\n{imports}", DROP_IN: f"version = 3\n{runc(V3)}"}, "2.2.0")
    assert path == ROOT
    assert config["plugins"][V3]["containerd"]["runtimes"]["nvidia"] == SYSTEMD_HANDLER


@pytest.mark.parametrize(
    ("text", "cause"),
    [(f'version = 2\n[plugins."{V2}"]\ncontainerd = {{ runtimes = {{}} }}', "inline table"), ("a = = 1", "not valid")],
)
def test_a_file_that_cannot_be_added_to_is_refused(text, cause):
    with pytest.raises(SiteError, match=f"{ROOT}.*{cause}"):
        edited({ROOT: text}, "1.7.24")


def test_registry_credentials_stay_out_of_the_snapshot():
    text = f'version = 2\n{runc(V2)}\n[plugins."{V2}".registry.configs."r".auth]\npassword = "hunter2"\n'
    encoded = base64.b64encode(text.encode()).decode()
    snapshot = {"containerd_config": ROOT, "containerd_version": "1.7.24", "nvidia_runtime": BINARY, "handlers": {}}
    kept = digest_snapshot({**snapshot, "nri": {"disable": "true"}, "nri_is_on": False, "files": {ROOT: encoded}})
    assert BINARY in kept["edit"]["addition"]
    assert "hunter2" not in str(kept)
    assert encoded not in str(kept)


CORPUS = os.environ.get("HAMI_CORPUS")


@pytest.mark.parametrize(
    "path", sorted(Path(CORPUS, "containerd").glob("*.toml")) if CORPUS else [], ids=lambda p: p.name
)
def test_real_configurations_end_up_with_the_handler(path):
    _, config = edited({ROOT: path.read_text()}, "1.7.24" if path.name < "v3" else "2.3.0")
    sections = [plugin["containerd"] for plugin in config["plugins"].values() if "containerd" in plugin]
    assert any("nvidia" in section["runtimes"]["nvidia"]["options"]["BinaryName"] for section in sections)
