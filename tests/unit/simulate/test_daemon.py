import argparse
import socket
from pathlib import Path

import pytest

from simulator.cluster import daemon, driver
from simulator.host import faults
from simulator.host.setup import Setup, read_cards


class Paused(BaseException):
    pass


@pytest.fixture
def options(tree, tmp_path, monkeypatch):
    def pause(_):
        raise Paused

    monkeypatch.setattr(daemon.time, "sleep", pause)
    monkeypatch.setattr(driver, "mount_memory", lambda directory: None)
    (tmp_path / "host").mkdir()
    monkeypatch.chdir(tmp_path)  # A socket's path must be short.
    return argparse.Namespace(
        node="n1",
        namespace="hami-system",
        host=Path("host"),
        socket=Path("/nri.sock"),
        root=tmp_path / "drivers/a",
        tree=tree,
        status=tmp_path / "status",
        cards=["T4"],
        node_cards={"n2": ["B200", "custom:NVIDIA A10G:23028"]},
        numa_nodes=1,
        nvlink="none",
        excluded_namespaces=[],
    )


def status_at_first_pause(options):
    with pytest.raises(Paused):
        daemon.Daemon(options).run()
    return options.status.read_text()


@pytest.mark.parametrize(
    "sign", ["dev/nvidiactl", "usr/lib64/libnvidia-ml.so.1", "run/nvidia/driver/usr/bin/nvidia-smi"]
)
def test_a_node_with_a_real_driver_is_refused(options, sign):
    (options.host / sign).parent.mkdir(parents=True)
    (options.host / sign).touch()
    assert f"n1 has a real NVIDIA driver (/{sign})" in status_at_first_pause(options)
    assert not options.root.parent.exists()


def test_without_nri_the_remedy_is_told_and_nothing_is_loaded(options):
    status = status_at_first_pause(options)
    assert status.startswith("NRI is off on n1 (/nri.sock: No such file or directory). Set disable = false")
    assert not options.root.parent.exists()


def test_an_unknown_card_is_named(options):
    options.cards = ["T1000"]
    assert "unknown card model 'T1000'" in status_at_first_pause(options)


def test_it_is_ready_only_while_registered(options, monkeypatch):
    def serve(connection, adjust, on_registered):
        assert not options.root.exists()
        on_registered()
        assert options.status.read_text() == "ready\n"
        raise ConnectionResetError("closed")

    options.node = "n2"
    monkeypatch.setattr(daemon.plugin, "serve", serve)
    with socket.create_server("host/nri.sock", family=socket.AF_UNIX):
        assert status_at_first_pause(options).startswith("waiting for the container runtime")
    assert [card.model.name for card in read_cards(options.root)] == ["NVIDIA B200", "NVIDIA A10G"]


def test_a_restart_keeps_the_drivers_state(tree, tmp_path):
    setup, root = Setup("n1", "T4"), tmp_path / "a"
    (tmp_path / "a.partial/dev").mkdir(parents=True)
    (tmp_path / "a.partial/dev/nvidia9").touch()  # Left by a start that was killed.
    driver.load_once(tree, root, setup)
    faults.lose(root, "0")
    driver.load_once(tree, root, setup)
    assert not (root / "dev/nvidia9").exists()
    with pytest.raises(LookupError, match="GPU is lost"):
        faults.require_answer(root, setup.make_cards())
