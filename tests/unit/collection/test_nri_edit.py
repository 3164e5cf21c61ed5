import base64
import hashlib
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest

from ansible_collections.hami.gpu.plugins.module_utils import editing, goals
from ansible_collections.hami.gpu.plugins.module_utils.nri import PLUGIN, nri_settings
from ansible_collections.hami.gpu.plugins.module_utils.processes import NodeError
from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.containerd_switch import NRI_ON, plan_switch
from ansible_collections.hami.gpu.plugins.plugin_utils.site.hosts import digest_snapshot

ROOT = "/etc/containerd/config.toml"
DROP_IN = "/etc/containerd/conf.d/nri.toml"
AS_GENERATED = f"""version = 2
[plugins]
  [plugins."io.containerd.internal.v1.tracing"]
    disable = true
  [plugins."{PLUGIN}"]
    # disable = true
    disable = true  # for now
    disable_connections = false
    socket_path = "/var/run/nri/nri.sock"

  [plugins."io.containerd.grpc.v1.cri".registry.configs."r".auth]
    password = "hunter2"
"""


def switched(files, containerd_version="1.7.24"):
    files = {path: text.encode() for path, text in files.items()}
    edit = plan_switch(files, ROOT, containerd_version, NRI_ON)
    files[edit.path] = editing.edited(files.get(edit.path, b""), edit.lines, edit.addition)
    again = plan_switch(files, ROOT, containerd_version, NRI_ON)
    assert not again.addition and not again.lines
    return edit, files[edit.path].decode()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_plugins_own_line_changes(newline):
    before = AS_GENERATED.replace("\n", newline)
    edit, after = switched({ROOT: before})
    assert after == before.replace("true  # for now", "false  # for now")
    assert "hunter2" not in repr(edit)


@pytest.mark.parametrize(
    ("files", "containerd_version", "plugin"),
    [
        ({}, "1.7.24", PLUGIN),
        ({ROOT: "version = 2 # no newline"}, "1.7.24", PLUGIN),
        ({ROOT: "oom_score = 0"}, "1.7.24", "nri"),
        ({ROOT: f'version = 2\n[plugins."{PLUGIN}"] # mine\nplugin_path = "/opt"'}, "1.7.24", PLUGIN),
        ({ROOT: f"version = 3\n[plugins.'{PLUGIN}']\ndisable=true"}, "2.1.9", PLUGIN),
        ({ROOT: f'version = 3\n[plugins]\n"{PLUGIN}" = {{ disable = true }}'}, "2.1.9", PLUGIN),
    ],
)
def test_nri_is_turned_on(files, containerd_version, plugin):
    assert tomllib.loads(switched(files, containerd_version)[1])["plugins"][plugin]["disable"] is False


def test_the_import_with_the_last_word_is_edited():
    edit, _ = switched({ROOT: f'imports = ["conf.d/*.toml"]\n{AS_GENERATED}', DROP_IN: AS_GENERATED})
    assert edit.path == DROP_IN


def test_an_inline_table_without_the_key_is_refused():
    with pytest.raises(SiteError, match=f"{ROOT}.*inline table"):
        switched({ROOT: f'version = 2\n[plugins]\n"{PLUGIN}" = {{ plugin_path = "/opt" }}'})


@pytest.mark.parametrize(
    ("settings", "problem"), [({}, "has no NRI"), ({"disable_connections": "true"}, "refuse NRI plugins")]
)
def test_a_containerd_that_takes_no_plugin_is_not_edited(settings, problem):
    snapshot = {"containerd_config": ROOT, "containerd_version": "1.6.20", "handlers": {"nvidia": ""}}
    files = {ROOT: base64.b64encode(b"version = 2").decode()}
    kept = digest_snapshot({**snapshot, "nri": settings, "nri_is_on": False, "files": files})
    assert problem in kept["nri_problem"]
    assert "nri_edit" not in kept


@pytest.mark.parametrize("quote", "\"'")
def test_the_settings_are_read_from_either_versions_dump(quote):
    assert nri_settings(AS_GENERATED.replace("  # for now", "").replace('"', quote)) == {
        "disable": "true",
        "disable_connections": "false",
        "socket_path": "/var/run/nri/nri.sock",
    }


def test_the_file_is_put_back_when_nri_does_not_start(tmp_path, monkeypatch):
    path, seen_at_restart = tmp_path / "config.toml", []
    path.write_text(before := AS_GENERATED.replace("  # for now", ""))
    monkeypatch.setattr(editing, "BACKUPS", tmp_path / "backups")
    monkeypatch.setattr(
        editing, "_restart", lambda _: seen_at_restart.append(nri_settings(path.read_text())["disable"])
    )
    monkeypatch.setattr(goals, "is_listening", lambda _: False)
    containerd = SimpleNamespace(dump=path.read_text, service="containerd.service")
    edit = plan_switch({str(path): before.encode()}, str(path), "1.7.24", NRI_ON)
    with pytest.raises(NodeError, match=r"restarted without NRI.*is as it was"):
        editing.apply_change(
            containerd, {"goals": ["nri"], "edits": [vars(edit)]}, lambda new, target: Path(new).replace(target)
        )
    assert (seen_at_restart, path.read_text()) == (["false", "true"], before)
    assert editing.backup_path(str(path), hashlib.sha256(before.encode()).hexdigest()).read_text() == before
