"""HAMI_CRIO names a real crio, which then judges the drop-ins too."""

import os
import tomllib

import pytest
import yaml

from ansible_collections.hami.gpu.plugins.module_utils.crio import DROP_IN, Crio
from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from tests.support.runtimes import BINARY, EVERYTHING, PACKAGED_CRIO, converge, corpus, crio_edits, lay_out

OURS = f"crio.conf.d/{DROP_IN}"
DOCUMENTED = f'[crio.runtime]\ndefault_runtime = "nvidia"\n[crio.runtime.runtimes.nvidia]\nruntime_path = "{BINARY}"\n'
MONITOR = "/usr/libexec/crio/conmon"


@pytest.fixture
def drop_in(tmp_path):
    def drop_in(files, **options):
        lay_out(tmp_path, files)
        edits = converge(crio_edits, tmp_path, **options)
        assert {edit.path for edit in edits} <= {str(tmp_path / OURS)}
        return tomllib.loads((tmp_path / OURS).read_text())["crio"] if edits else None

    return drop_in


def test_the_handler_gets_the_default_runtimes_monitor_and_is_not_the_default(drop_in):
    written = drop_in({"crio.conf": PACKAGED_CRIO + "inherit_default_runtime = true"})
    handler = {"runtime_path": BINARY, "runtime_type": "oci", "runtime_root": "/run/crun", "monitor_path": MONITOR}
    assert written == {"runtime": {"runtimes": {"nvidia": handler}}}


def test_a_later_table_replaces_the_model_whole(drop_in):
    later = '[crio.runtime.runtimes.crun]\nmonitor_path = "/opt/conmon"'
    handler = drop_in({"crio.conf": PACKAGED_CRIO, "crio.conf.d/old/10.bak": later})["runtime"]["runtimes"]["nvidia"]
    assert (handler["monitor_path"], "runtime_root" in handler) == ("/opt/conmon", False)


def test_nvidias_documented_handler_is_left_alone_unless_it_lacks_the_monitor(drop_in):
    assert drop_in({"crio.conf.d/99-nvidia.conf": DOCUMENTED}, default=True) is None
    assert (
        drop_in({"crio.conf.d/10-crio.conf": PACKAGED_CRIO})["runtime"]["runtimes"]["nvidia"]["monitor_path"] == MONITOR
    )


def test_our_drop_in_is_edited_in_place(drop_in, tmp_path):
    drop_in({OURS: "# mine\n[crio.nri]\nenable_nri = false\n"})
    written = drop_in({}, binary="/opt/nvidia", **EVERYTHING)
    assert (written["nri"], written["runtime"]["default_runtime"]) == ({"enable_nri": True}, "nvidia")
    assert written["runtime"]["runtimes"]["nvidia"]["runtime_path"] == "/opt/nvidia"
    assert (tmp_path / OURS).read_text().startswith("# mine\n")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"crio.conf.d/zz": PACKAGED_CRIO}, "zz loads after .* crio.runtime.default_runtime"),
        ({"crio.conf.d/notes": "a b"}, "notes is not valid TOML"),
        ({"crio.conf": "[crio.runtime]\ncdi_spec_dirs = []"}, "cdi_spec_dirs is empty"),
    ],
)
def test_what_would_not_take_effect_is_refused(drop_in, files, cause):
    with pytest.raises(SiteError, match=cause):
        drop_in(files, **EVERYTHING)


@pytest.mark.parametrize("path", corpus("crio/*"), ids=lambda path: path.name)
def test_real_configurations_come_out_right(drop_in, tmp_path, path):
    text = yaml.safe_load(path.read_text())["contents"]["inline"] if path.suffix == ".yaml" else path.read_text()
    text = text.replace("{{.Images.infraImageKey}}", "pause")  # MachineConfig fills it in.
    runtime = tomllib.loads(text)["crio"]["runtime"]
    model = runtime.get("runtimes", {}).get(runtime.get("default_runtime"), {})
    handler = drop_in({"crio.conf.d/10-site": text}, binary="/opt/nvidia", **EVERYTHING)["runtime"]["runtimes"][
        "nvidia"
    ]
    assert handler.items() >= {**model, "runtime_path": "/opt/nvidia", "runtime_type": "oci"}.items()
    if program := os.environ.get("HAMI_CRIO"):
        lay_out(tmp_path, {"crio.conf": ""})
        state = Crio("", program, str(tmp_path / "crio.conf"), "", str(tmp_path / OURS)).configured()
        assert (state.default, state.default_binary, state.has_nri) == ("nvidia", "/opt/nvidia", True)
