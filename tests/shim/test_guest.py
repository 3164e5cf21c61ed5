"""The shim is loaded into every process of a container, and must not disturb any."""

import platform
import re
import shutil
import subprocess
import sys

import pytest

from shim.build import MACHINES, SOURCE, build, host_arch
from tests.shim.harness import GIB, MIB, OUT_OF_MEMORY, SUCCESS

STATE = """
import signal
status = dict(line.split(":", 1) for line in open("/proc/self/status"))
answer = {name: status[name].strip() for name in ("Umask", "SigBlk", "Threads")}
# The C library has its own signals above these, and takes one over when a process starts its first thread.
answer["handlers"], answer["SigIgn"] = (int(status[name], 16) & 0x7FFFFFFF for name in ("SigCgt", "SigIgn"))
answer["files"] = {os.path.basename(line.split()[-1]) for line in open("/proc/self/maps")}
"""


@pytest.fixture
def node(make_node, release_shim):
    """Sanitizers add handlers, threads and symbols of their own."""
    return make_node(shim=release_shim)


def test_nothing_happens_before_the_first_cuda_call(node):
    container = node.container(GIB, 50, "force")
    (container.directory / "limits").write_text("nonsense")
    process = container.spawn()
    look_up = "answer = hasattr(ctypes.CDLL(None), 'curl_easy_init'), hasattr(ctypes.CDLL(None), 'cuInit')"

    assert process.evaluate(look_up) == (False, False)

    state, plain = process.evaluate(STATE), node.spawn().evaluate(STATE)
    assert state.pop("files") - plain.pop("files") <= {"libvgpu.so", "libpthread.so.0", "libdl.so.2"}
    assert state == plain
    assert (process.errors, (container.directory / "region").stat().st_size) == ("", 0)


def test_signals_and_umask_are_untouched_under_load(node):
    process = node.standalone(CUDA_DEVICE_MEMORY_LIMIT="1g", CUDA_DEVICE_SM_LIMIT="50").spawn()
    before = process.evaluate(STATE)

    assert process.open() == SUCCESS
    process.launch(kernel_ms=1, count=10)

    after = process.evaluate(STATE)
    assert [after[name] for name in ("Umask", "SigBlk", "SigIgn", "handlers")] == [
        before[name] for name in ("Umask", "SigBlk", "SigIgn", "handlers")
    ]
    assert process.evaluate("""
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
os.kill(os.getpid(), signal.SIGUSR1)
answer = signal.sigwait([signal.SIGUSR1]) == signal.SIGUSR1
""")


@pytest.mark.parametrize("order", ["{shim}:{other}", "{other}:{shim}"])
def test_rtld_next_works_for_other_interposers(node, compile_program, order):
    container = node.container()
    preload = order.format(
        shim=container.library, other=compile_program("interposer", "-shared", "-fPIC", "-Wl,-Bsymbolic")
    )

    assert container.spawn(LD_PRELOAD=preload).evaluate("answer = [os.getppid(), os.getppid()]") == [4242, 4242]


def test_only_the_tables_hooks_are_exported(release_shim):
    rows = re.findall(r"^(\w*HOOK|PROCESS_LIST)\((\w+)", (SOURCE / "hooks.def").read_text(), re.MULTILINE)
    hooks = {name for _, name in rows} | {f"{name}_ptsz" for row, name in rows if row == "STREAM_HOOK"}

    assert release_shim.exports() == hooks | {"dlsym", "dlvsym"}


@pytest.mark.parametrize("arch", MACHINES)
def test_it_needs_only_the_public_symbols_of_glibc_2_17(release_shim, tmp_path, arch):
    library = release_shim.library
    if arch != host_arch():
        build(library := tmp_path / "libvgpu.so", arch)

    headers = subprocess.check_output(
        ["readelf", "--dynamic", "--version-info", "--dyn-syms", "-W", library], text=True
    )

    assert set(re.findall(r"NEEDED.*\[(.*)\]", headers)) <= {"libc.so.6", "libdl.so.2", "libpthread.so.0"}
    assert max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", headers)) <= 17
    assert "GLIBC_PRIVATE" not in headers
    assert not re.search(r" UND (_?exit|abort|umask|signal|sigaction)\b", headers)


def test_musl_can_load_it(release_shim):
    loader = f"/lib/ld-musl-{platform.machine()}.so.1"

    result = subprocess.run([loader, "--list", release_shim.library], capture_output=True, text=True)

    assert (result.returncode, result.stderr) == (0, "")


def test_with_no_driver_programs_run_and_find_no_cuda(node):
    container = node.container()
    shutil.rmtree(node.driver_environment["LD_LIBRARY_PATH"])
    hook = "import ctypes; print(ctypes.CDLL(None).cuInit(0))"

    assert container.run("/bin/true").returncode == 0
    assert "undefined symbol: cuInit" in container.run(sys.executable, "-c", hook).stderr


def test_an_older_driver_is_limited_and_lacks_what_it_lacks(make_node, shim):
    node = make_node(older_driver=True, shim=shim)
    process = node.container(GIB, 50, "force").start()

    assert process.fill(160 * MIB) == (3, OUT_OF_MEMORY)
    assert process.launch(kernel_ms=1, count=20) < 30
    assert process.nvml_memory()["total"] == GIB
    assert (
        process.evaluate("""
libraries = program.cuda.library, ctypes.CDLL(None)
answer = [hasattr(library, name) for library in libraries for name in ("cuMemAllocAsync", "cuGetProcAddress_v2")]
""")
        == [False] * 4
    )
