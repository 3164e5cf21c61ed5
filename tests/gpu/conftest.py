"""These tests need a real, otherwise idle GPU and build/libvgpu.so. Without either they fail."""

import shutil
import subprocess

import pytest

pytest.register_assert_rewrite("tests.shim")

from tests.shim.harness import PROJECT, Node, Shim  # noqa: E402

LIBRARY = PROJECT / "build/libvgpu.so"


def pytest_runtest_setup(item):
    if item.name.endswith("[outliving_its_pool]"):
        pytest.skip("driver 580 crashes after freeing the last block of a destroyed pool, with or without the shim")


@pytest.fixture(scope="session")
def uuids():
    if not LIBRARY.exists():
        pytest.fail(f"{LIBRARY} is missing; run make shim", pytrace=False)
    if not shutil.which("nvidia-smi") or "simulated" in subprocess.getoutput("nvidia-smi"):
        pytest.fail("this machine has no NVIDIA driver; run make test-gpu on one that has a GPU", pytrace=False)
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    return subprocess.run(query, check=True, stdout=subprocess.PIPE, text=True).stdout.split()


@pytest.fixture
def node(tmp_path, uuids):
    node = Node(tmp_path, Shim(LIBRARY), uuids, {"CUDA_VISIBLE_DEVICES": uuids[0]}, "nvidia-smi")
    yield node
    node.close()


@pytest.fixture
def report(request, record_property):
    """Put a measured figure in the summary."""
    return lambda text: record_property("figure", f"{request.node.name}: {text}")


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("measured")
    for outcome in ("passed", "failed"):
        for result in terminalreporter.stats.get(outcome, []):
            for _, figure in result.user_properties:
                terminalreporter.line(figure)
