import shutil
import tomllib
from dataclasses import asdict

import pytest

from ansible_collections.hami.gpu.plugins.module_utils import editing, undoing
from ansible_collections.hami.gpu.plugins.module_utils.containerd import Containerd, state_of
from ansible_collections.hami.gpu.plugins.module_utils.dumps import read_dump
from ansible_collections.hami.gpu.plugins.module_utils.processes import NodeError
from ansible_collections.hami.gpu.plugins.module_utils.restarting import apply_change
from ansible_collections.hami.gpu.plugins.module_utils.toolkit import ACCEPTS_VARIABLE, read_settings
from ansible_collections.hami.gpu.plugins.module_utils.toolkit_settings import restored, with_first_runtime, with_flag
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.runtime import RuntimeChange, record_runtime
from tests.support.runtimes import EVERYTHING, NRI, SECRET, V2, containerd_edits, corpus, runc
from tests.support.site import survey

ORIGINAL = f'version = 2\n[plugins."{V2}"]\nsandbox_image = "a"\n[plugins."{NRI}"]\ndisable = true\n{runc(V2)}{SECRET}'
THEIRS = '[debug]\nlevel = "info"\n'


class Node:
    """A containerd whose dump is its file, and whose restarts have the outcomes that a test lines up."""

    def __init__(self, folder, monkeypatch):
        self.path, self.backups = folder / "config.toml", folder / "backups"
        self.restarts, self.outcomes, self.record = [], [], []
        self.runtime = Containerd("", "", str(self.path), "containerd.service")
        monkeypatch.setattr(editing, "BACKUPS", self.backups)
        monkeypatch.setattr(undoing, "find_runtime", lambda: self.runtime)
        monkeypatch.setattr(Containerd, "configured", lambda _: state_of(read_dump(self.text or "")))
        monkeypatch.setattr(Containerd, "restart", self.restart)

    @property
    def text(self):
        return self.path.read_bytes().decode() if self.path.exists() else None

    def replace(self, old, new):
        assert old in self.text
        self.path.write_text(self.text.replace(old, new))

    def restart(self):
        self.restarts.append(self.text)
        if outcome := self.outcomes and self.outcomes.pop(0):
            raise outcome
        return self.runtime.configured()

    def plan(self, goals=(), version="1.7.24", **options):
        edits = containerd_edits(self.path.parent, version, **{"binary": "/bin/true", **options})
        change = RuntimeChange("containerd", list(goals), edits)
        self.record += record_runtime(survey(), {"gpu-1": change})
        return asdict(change)

    def change(self, *goals, **options):
        apply_change(self.runtime, self.plan(goals, **options), shutil.move)

    def undo(self, check_mode=False):
        return undoing.undo(self.record, shutil.move, check_mode)


@pytest.fixture
def node(tmp_path, monkeypatch):
    (tmp_path / "config.toml").write_text(ORIGINAL)
    return Node(tmp_path, monkeypatch)


def test_several_goals_take_one_restart(node):
    node.change("nvidia", "cdi", "nri", cdi=True, nri=True)
    assert node.restarts == [node.text]
    assert "hunter2" not in str(node.record)


@pytest.mark.parametrize(
    ("options", "cause"), [({}, "would not load NRI"), ({"nri": True, "binary": "/absent"}, "/absent, which is not a")]
)
def test_what_does_not_validate_is_not_restarted(node, options, cause):
    with pytest.raises(NodeError, match=f"{cause}.*is as it was.*not restarted"):
        node.change("nvidia", "nri", **options)
    assert (node.text, node.restarts, list(node.backups.iterdir())) == (ORIGINAL, [], [])


@pytest.mark.parametrize(("failures", "outcome"), [(1, "runs again"), (2, "is still down")])
def test_a_failed_restart_puts_the_file_back(node, failures, outcome):
    node.outcomes = [NodeError("it failed")] * failures
    with pytest.raises(NodeError, match=f"it failed.*is as it was. containerd {outcome}.*journalctl"):
        node.change("nvidia")
    assert (node.text, node.restarts[1]) == (ORIGINAL, ORIGINAL)
    assert node.undo() == {"changed": False, "diff": [], "kept": []}


def test_a_daemon_that_comes_back_without_the_handler_is_put_back(node, monkeypatch):
    monkeypatch.setattr(Containerd, "restart", lambda _: state_of({}))
    with pytest.raises(NodeError, match="restarted without the nvidia handler"):
        node.change("nvidia")
    assert node.text == ORIGINAL


def test_a_file_that_changed_since_the_plan_is_left_alone(node):
    change = node.plan()
    node.replace('"a"', '"b"')
    with pytest.raises(NodeError, match="changed after it was read"):
        apply_change(node.runtime, change, shutil.move)


@pytest.mark.parametrize(
    "original",
    [None, "", ORIGINAL, ORIGINAL.strip().replace("\n", "\r\n"), *corpus("containerd/v[12]*.toml")],
    ids=lambda original: getattr(original, "name", None) or repr(original)[:20],
)
def test_undoing_two_runs_gives_the_same_bytes(node, original):
    original = original.read_text() if hasattr(original, "name") else original
    node.path.unlink() if original is None else node.path.write_bytes(original.encode())
    node.change()
    node.change(**EVERYTHING)
    changed, foreseen = node.text, node.undo(check_mode=True)
    assert (node.text, len(node.restarts)) == (changed, 2)
    assert node.undo() == foreseen
    assert (node.text, foreseen["kept"], list(node.backups.iterdir())) == (original, [], [])
    assert "hunter2" not in str(foreseen)
    assert (node.undo()["changed"], len(node.restarts)) == (False, 3)


def test_undoing_keeps_what_others_changed(node):
    node.change(**EVERYTHING)
    node.replace("version = 2\n", "# theirs\nversion = 2\n")
    node.replace('"a"', '"b"')
    node.path.write_text(node.text + THEIRS)
    assert node.undo()["kept"] == []
    assert node.text == "# theirs\n" + ORIGINAL.replace('"a"', '"b"') + THEIRS


def test_a_file_of_ours_keeps_its_version_when_others_added_to_it(node):
    node.path.unlink()
    node.change(**EVERYTHING)
    node.path.write_text(node.text + THEIRS)
    node.undo()
    assert node.text == f"version = 2\n{THEIRS}"


@pytest.mark.parametrize("theirs", ['"/bin/false"\n', '"/bin/true"\n  Root = "/run/x"\n'])
def test_a_handler_that_someone_changed_stays_whole_and_is_reported(node, theirs):
    node.change(nri=True)
    node.replace('"/bin/true"\n', theirs)
    expected = tomllib.loads(node.text.replace("disable = false", "disable = true"))
    assert str(node.path) in node.undo()["kept"][0]
    assert tomllib.loads(node.text) == expected


def test_a_handler_that_someone_made_the_default_stays(node):
    node.change()
    node.path.write_text(theirs := f'{node.text}[plugins."{V2}".containerd]\ndefault_runtime_name = "nvidia"\n')
    assert "no such handler" in node.undo()["kept"][0]
    assert (node.text, len(node.restarts)) == (theirs, 1)


def test_nothing_is_reported_of_a_file_that_was_overwritten(node):
    node.change(**EVERYTHING)
    node.path.write_text(THEIRS)
    assert (node.undo(), node.text) == ({"changed": False, "diff": [], "kept": []}, THEIRS)


def test_an_entry_that_was_never_applied_does_not_undo_the_same_change_by_hand(node):
    node.plan(nri=True)
    node.replace("disable = true", "disable = false")
    assert node.undo()["changed"] is False


STRICT = {"key": ACCEPTS_VARIABLE, "previous": True}
CRUN_FIRST = {"key": "runtimes", "first": "/opt/crun"}
TOOLKIT_FILES = [
    b"",
    f"{ACCEPTS_VARIABLE} = true\n".encode("utf-8-sig"),
    "[nvidia-container-runtime]\n# Größe\n".encode("latin-1"),
    "[nvidia-container-runtime]\n".encode("utf-8-sig"),
    f"#{ACCEPTS_VARIABLE} = true\n[nvidia-container-runtime]\nmode = 'auto'\n".encode(),
    f'a = 1\r\n {ACCEPTS_VARIABLE}=true # mine\r\n[nvidia-container-runtime]\r\nruntimes = [\r\n"runc",\r\n]'.encode(),
]


@pytest.mark.parametrize("original", TOOLKIT_FILES)
def test_toolkit_settings_are_set_and_put_back_exactly(original):
    changed = with_flag(with_first_runtime(original, "/opt/crun"), ACCEPTS_VARIABLE, False)
    document = tomllib.loads(text := changed.decode("utf-8-sig", "replace"))
    assert document["nvidia-container-runtime"]["runtimes"][:2] == ["/opt/crun", "runc"]
    assert document[ACCEPTS_VARIABLE] is read_settings(text)[ACCEPTS_VARIABLE] is False
    assert with_flag(with_first_runtime(changed, "/opt/crun"), ACCEPTS_VARIABLE, False) == changed
    assert restored(restored(changed, STRICT), CRUN_FIRST) == (original or None)
    assert restored(restored(original, STRICT), CRUN_FIRST) == original


def test_toolkit_settings_are_put_back_after_a_package_rewrote_the_file():
    text = '{} = {}\n[nvidia-container-runtime]\nruntimes = [{}"runc"]\n'
    rewritten = text.format(ACCEPTS_VARIABLE, "false", '"/opt/crun", ').encode()
    assert restored(restored(rewritten, STRICT), CRUN_FIRST).decode() == text.format(ACCEPTS_VARIABLE, "true", "")
