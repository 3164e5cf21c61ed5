"""One lab serves all of these, so the test that removes it comes last."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.lab.footprint import Footprint

LAB = Path(__file__).resolve().parents[2] / "lab"


@pytest.fixture(scope="module", autouse=True)
def footprint(lab):
    footprint = Footprint()
    lab("up", env=footprint.environment)
    return footprint


def test_workers_differ_in_containerd_and_know_nothing_of_gpus(lab):
    nodes = json.loads(lab("run", "kubectl", "get", "nodes", "--output=json").stdout)["items"]
    runtimes = {node["metadata"]["name"]: node["status"]["nodeInfo"]["containerRuntimeVersion"] for node in nodes}
    assert runtimes["worker-1"].startswith("containerd://1.7.")
    assert runtimes["worker-2"].startswith("containerd://2.")
    assert [label for node in nodes for label in node["metadata"]["labels"] if "gpu" in label] == []
    for worker in ("worker-1", "worker-2"):
        assert "nvidia" not in lab("run", "ssh", worker, "containerd config dump").stdout


def test_ansible_reaches_the_cards_of_the_gpu_nodes(lab):
    output = lab("run", "ansible", "gpu_nodes", "--args=nvidia-smi -L", stdin=subprocess.DEVNULL).stdout
    assert output.count("UUID: GPU-") == 5


def test_second_up_leaves_the_lab_as_it_is(lab):
    lab("run", "kubectl", "create", "configmap", "kept")
    assert "already up" in lab("up").stdout
    lab("run", "kubectl", "get", "configmap", "kept")


def test_nested_run_keeps_folder_input_and_status(lab, tmp_path):
    result = lab("run", LAB / "run", "sh", "-c", "pwd; cat; exit 7", cwd=tmp_path, input="typed", check=False)
    assert (result.stdout, result.returncode) == (f"{tmp_path}\ntyped", 7)


def test_run_lets_a_closed_pipe_end_its_writer(lab):
    assert lab("run", "sh", "-c", "yes | head -n 1").stderr == ""


def test_nothing_has_a_route_out(lab):
    for way in ([], ["ssh", "control-plane"], ["ssh", "worker-1"], ["ssh", "worker-2"]):
        routes = lab("run", *way, "ip", "route").stdout.splitlines()
        assert {route.split(".")[0] for route in routes} == {"10"}


def test_down_refuses_inside_the_lab(lab):
    assert "outside lab/run" in lab("run", LAB / "down", check=False).stderr


def test_built_image_runs_on_a_worker(lab, tmp_path):
    (tmp_path / "Containerfile").write_text(
        "FROM python:3.13-slim\nRUN python3 -m pip install --target /app nvidia-ml-py\nUSER 65532\n"
    )
    image = lab("run", "printenv", "HAMI_LAB_REGISTRY").stdout.strip() + "/built:1"
    lab("run", "buildah", "build", "--tag", image, tmp_path)
    lab("run", "buildah", "push", image)
    lab("run", "buildah", "rmi", image)

    lab("run", "kubectl", "run", "built", f"--image={image}", "--restart=Never", "--", "ls", "/app")
    lab("run", "kubectl", "wait", "--for=jsonpath={.status.phase}=Succeeded", "--timeout=120s", "pod/built")
    assert "pynvml.py" in lab("run", "kubectl", "logs", "built").stdout


def test_down_from_another_checkout_leaves_nothing(lab, footprint, tmp_path):
    shutil.copytree(LAB, tmp_path / "lab")
    with subprocess.Popen([LAB / "run", "sh", "-c", "echo; exec sleep 600"], stdout=subprocess.PIPE) as forgotten:
        forgotten.stdout.readline()
        footprint.observe()
        assert {"systemd", "kubelet", "etcd"} <= footprint.programs
        assert footprint.namespaces
        assert footprint.cgroups

        without_packages = [sys.executable, "-S", tmp_path / "lab/down"]
        assert "Removed" in subprocess.check_output(without_packages, text=True)
        assert forgotten.wait(timeout=10) == -signal.SIGKILL
    footprint.assert_gone()
    assert "nothing to remove" in lab("down").stdout
