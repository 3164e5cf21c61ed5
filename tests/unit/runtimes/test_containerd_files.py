import tomllib

import pytest

from ansible_collections.hami.gpu.plugins.module_utils.config_files import containerd_files
from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from tests.support.runtimes import (
    BINARY,
    EVERYTHING,
    NRI,
    RUNC_V2,
    SECRET,
    V2,
    V3,
    containerd_edits,
    converge,
    lay_out,
    runc,
)

SYSTEMD_HANDLER = {"runtime_type": RUNC_V2, "options": {"SystemdCgroup": True, "BinaryName": BINARY}}
IMPORTS = 'imports = ["conf.d/*.toml"]'
AS_GENERATED = f"""version = 2
[plugins]
  [plugins."io.containerd.internal.v1.tracing"]
    disable = true
  [plugins."{NRI}"]
    # disable = true
    disable = true  # for now
"""


@pytest.fixture
def edit(tmp_path):
    """Gives each changed file's plugins."""

    def edit(files, version="1.7.24", **options):
        lay_out(tmp_path, files if isinstance(files, dict) else {"config.toml": files})
        names = [
            one.path.removeprefix(f"{tmp_path}/") for one in converge(containerd_edits, tmp_path, version, **options)
        ]
        return {name: tomllib.loads((tmp_path / name).read_text()).get("plugins") for name in names}

    return edit


@pytest.mark.parametrize(
    ("heading", "plugin", "version"),
    [
        ("", "cri", "1.7.24"),
        ("", "cri", "2.3.0"),
        ("version = 2", V2, "1.6"),
        ("version = 2", V2, "2.1.9"),
        ("version = 2", V2, "2.3.4"),
        ("version = 3", V3, "2.1.9"),
        ("version = 4", V3, "v2.3.0-k3s1"),
    ],
)
def test_the_handler_copies_the_default_runtime_in_the_files_own_version(edit, heading, plugin, version):
    plugins = edit(f"{heading}\n{runc(plugin)} # no newline", version)["config.toml"]
    assert plugins[plugin]["containerd"]["runtimes"]["nvidia"] == SYSTEMD_HANDLER


@pytest.mark.parametrize(
    ("version", "plugin", "handlers"), [("1.7.24", V2, {"runc", "nvidia"}), ("2.1", V3, {"nvidia"})]
)
def test_an_absent_file_is_created_and_runc_stays(edit, version, plugin, handlers):
    section = edit({}, version, **EVERYTHING)["config.toml"][plugin]["containerd"]
    assert (set(section["runtimes"]), section["default_runtime_name"]) == (handlers, "nvidia")


@pytest.mark.parametrize(("version", "edited"), [("1.7.24", "conf.d/a.toml"), ("2.2.0", "config.toml")])
def test_the_file_with_the_last_word_is_edited(edit, version, edited):
    files = {"config.toml": f'version = 2\n{IMPORTS}\n[plugins."{V2}"]', "conf.d/a.toml": f"version = 2\n{runc(V2)}"}
    assert edit(files, version)[edited][V2]["containerd"]["runtimes"]["nvidia"] == SYSTEMD_HANDLER


@pytest.mark.parametrize(("version", "plugin"), [("2.1.9", V3), ("2.3.5", V2)])
def test_a_newer_import_strands_the_roots_table_until_2_3(edit, version, plugin):
    changed = edit({"config.toml": f"version = 2\n{IMPORTS}\n{runc(V2)}", "conf.d/a.toml": "version = 3"}, version)
    assert "nvidia" in changed["config.toml"][plugin]["containerd"]["runtimes"]


def test_imports_are_followed_in_containerds_order(tmp_path):
    root = (
        "# imports = ['no.toml']\nimports = [\n 'd/*.toml', # 'no.toml' ]\n \"z#.toml\",\n]\n[x]\nimports = ['no.toml']"
    )
    lay_out(tmp_path, {"config.toml": root, "d/b.toml": "", "z#.toml": "", "no.toml": "", "late.toml": ""})
    lay_out(tmp_path, {"d/a.toml": 'imports = ["../late.toml", "../config.toml"]'})
    names = ["config.toml", "d/a.toml", "d/b.toml", "z#.toml", "late.toml"]
    assert containerd_files(str(tmp_path / "config.toml")) == [str(tmp_path / name) for name in names]


def test_a_handler_that_is_there_changes_only_for_another_binary_or_a_missing_type(edit):
    table = f'[plugins."{V2}".containerd.runtimes.nvidia'
    text = f'version = 2\n{table}]\nruntime_type = "{RUNC_V2}"\n{table}.options]\nBinaryName = "/opt/nvidia"'
    assert edit(text) == {}
    for before in (text, f"version = 2\n{table}]", f"version = 2\n{table}.options]"):
        runtimes = edit(before, binary='/a "b"/{{ c }}')["config.toml"][V2]["containerd"]["runtimes"]
        assert runtimes == {"nvidia": {"runtime_type": RUNC_V2, "options": {"BinaryName": '/a "b"/{{ c }}'}}}


def test_a_virtual_machine_as_the_default_is_not_copied(edit):
    text = (
        f'[plugins.cri.containerd]\ndefault_runtime_name = "kata"\nruntimes.kata.runtime_type = "kata"\n{runc("cri")}'
    )
    assert edit(text)["config.toml"]["cri"]["containerd"]["runtimes"]["nvidia"] == SYSTEMD_HANDLER


@pytest.mark.parametrize(
    ("listed", "left"),
    [('["cri"]', []), (f'["zfs", "{V2}"]', ["zfs"]), (f'[ # "cri"\n  "{V3}", "{V2}", # off\n  "zfs"\n]', ["zfs"])],
)
def test_a_disabled_cri_plugin_is_turned_on(edit, tmp_path, listed, left):
    edit(f'#disabled_plugins = ["cri"]\ndisabled_plugins = {listed}\nrequired_plugins = ["cri"]\n')
    config = tomllib.loads((tmp_path / "config.toml").read_text())
    assert (config["disabled_plugins"], config["required_plugins"]) == (left, ["cri"])


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_settings_own_line_changes(edit, tmp_path, newline):
    before = (AS_GENERATED + SECRET).replace("\n", newline)
    edit(before, nri=True)
    after = (tmp_path / "config.toml").read_bytes().decode()
    assert after.startswith(before.replace("true  # for now", "false  # for now"))
    assert after.count("\n") == after.count(newline)


@pytest.mark.parametrize(
    ("text", "version", "plugin"),
    [
        ("version = 2 # no newline", "1.7.24", NRI),
        ("oom_score = 0", "1.7.24", "nri"),
        (f'version = 2\n[plugins."{NRI}"]', "1.7.24", NRI),
        (f'version = 2\n[plugins]\n"{NRI}".plugin_path = "/opt"', "1.7.24", NRI),
        (f'version = 3\n[plugins]\n"{NRI}" = {{ disable = true }}', "2.1.9", NRI),
    ],
)
def test_nri_is_turned_on(edit, text, version, plugin):
    assert edit(text, version, nri=True)["config.toml"][plugin]["disable"] is False


def test_what_is_on_by_default_is_not_written(edit):
    plugins = edit("version = 3", "2.2.0", cdi=True, nri=True)["config.toml"]
    assert (list(plugins), list(plugins[V3])) == ([V3], ["containerd"])


@pytest.mark.parametrize(
    ("text", "version", "cause"),
    [
        (f'version = 2\n[plugins."{V2}"]\ncontainerd = {{ runtimes = {{}} }}', "1.7.24", "config.toml.*inline table"),
        (f'version = 2\n[plugins]\n"{NRI}" = {{ plugin_path = "/opt" }}', "1.7.24", "config.toml.*inline table"),
        ("a = = 1", "1.7.24", "config.toml is not valid"),
        ('{{ template "base" . }}', "1.7.24", "config.toml is a template"),
        ('disabled_plugins = "cri"', "1.7.24", "where a list belongs"),
        ("plugins.cri = true", "1.7.24", "in plugins, where only tables"),
        ("plugins.cri.containerd.runtimes.runc = 1", "1.7.24", "runtimes, where only tables"),
        ("version = 3", "1.7.24", "reads versions 1 to 2"),
        ("version = 4", "2.2.0", "reads versions 1 to 3"),
        ('version = "2"', "2.2.0", "version in quotes"),
        ("version = 2", "1.6.20", "1.6.20 has no CDI"),
        (f'version = 2\n[plugins."{V2}".containerd]\nsnapshotter = "zfs"', "2.1.9", "ignores"),
    ],
)
def test_what_cannot_be_done_is_refused(edit, text, version, cause):
    with pytest.raises(SiteError, match=cause):
        edit(text, version, **EVERYTHING)
