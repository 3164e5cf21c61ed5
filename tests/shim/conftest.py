import subprocess
from functools import cache
from pathlib import Path

import pytest

pytest.register_assert_rewrite("tests.shim.harness")

from shim.build import WARNINGS, build, host_arch, library_arguments, nvidia_headers  # noqa: E402
from simulator.machine import Machine  # noqa: E402
from tests.shim.harness import Node, Shim  # noqa: E402

SANITIZERS = {"address": ("address,undefined", "libasan.so"), "thread": ("thread", "libtsan.so")}
PROGRAMS = Path(__file__).parent / "programs"


def gcc(*arguments):
    command = ["gcc", "-isystem", nvidia_headers(), *WARNINGS, "-g", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


@pytest.fixture(scope="session")
def release_shim(tmp_path_factory):
    library = tmp_path_factory.mktemp("release") / "libvgpu.so"
    build(library, host_arch())
    return Shim(library)


@cache
def sanitized_shim(sanitizer, folder):
    checks, runtime = SANITIZERS[sanitizer]
    library = folder / sanitizer / "libvgpu.so"
    library.parent.mkdir()
    gcc(f"-fsanitize={checks}", *library_arguments(library))
    return Shim(library, gcc(f"-print-file-name={runtime}"))


@pytest.fixture(params=["release", *SANITIZERS])
def shim(request, tmp_path_factory):
    if request.param == "release":
        return request.getfixturevalue("release_shim")
    return sanitized_shim(request.param, tmp_path_factory.getbasetemp())


@pytest.fixture
def make_node(tmp_path, shim):
    nodes = []

    def make(cards=("H100", "T4"), shim=shim, **options):
        machine = Machine.create(tmp_path / "machine", cards, **options)
        nodes.append(Node(tmp_path, shim, machine.uuids, machine.env, machine.nvidia_smi))
        return nodes[-1]

    yield make
    for node in nodes:
        node.close()


@pytest.fixture
def node(make_node):
    return make_node()


@pytest.fixture(scope="session")
def compile_program(tmp_path_factory):
    """Build a file of programs/, linked to the driver if it calls it."""
    directory = tmp_path_factory.mktemp("programs")
    driver = Machine.create(directory / "machine").library_dir

    def compile_once(name, *options):
        output = directory / "".join((name, *options))
        if not output.exists():
            libraries = [f"-L{driver}", "-Wl,--as-needed", "-lcuda", "-ldl", "-lpthread"]
            gcc("-O1", "-D_GNU_SOURCE", *options, "-o", output, PROGRAMS / f"{name}.c", *libraries)
        return output

    return compile_once
