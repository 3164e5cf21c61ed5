"""Build the simulated driver and toolkit into a tree that holds their `install` program."""

import argparse
import fcntl
import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parent
if not __package__:
    sys.path[0] = str(SOURCE.parent)

from shim.build import MACHINES, compiler, host_arch, nvidia_headers  # noqa: E402
from simulator import entry_points  # noqa: E402
from simulator.host.layout import STATE_BYTES, STATE_DIRECTORY, library_directory  # noqa: E402
from simulator.host.models import CUDA_VERSIONS  # noqa: E402

DEFAULT_OUTPUT = SOURCE.parents[1] / "build/simulator"
OPTIONS = [
    *("-std=gnu11", "-D_GNU_SOURCE", "-O2", "-s", "-fPIC", "-fvisibility=hidden"),
    # NVIDIA's signatures carry many arguments that mean nothing to a simulation.
    *("-Wno-unused-parameter", "-Wno-missing-field-initializers"),
    *(f'-DSTATE_DIRECTORY="{STATE_DIRECTORY}"', f"-DSTATE_BYTES={STATE_BYTES}"),
]


def sources(*directories: str) -> list[Path]:
    return [path for directory in directories for path in sorted((SOURCE / directory).glob("*.c"))]


def compile_to(arch: str, output: Path, *arguments: str | Path) -> None:
    subprocess.run([*compiler(arch), *OPTIONS, "-o", output, *arguments, "-ldl", "-lpthread"], check=True)


def compile_library(arch: str, output: Path, *arguments: str | Path) -> None:
    # -Bsymbolic, as in NVIDIA's libraries: their own calls and look-ups never reach a preloaded hook.
    linking = f"-Wl,-soname,{output.name},-Bsymbolic,-z,nodelete"
    compile_to(arch, output, "-shared", linking, *arguments, *sources("node"))


def build_driver(arch: str, directory: Path, version: str, cuda_version: int) -> None:
    directory.mkdir(parents=True)
    table, exports = directory / "entry_points.c", directory / "exports.map"
    table_text, exports_text = entry_points.generate(nvidia_headers(), sources("cuda"), cuda_version)
    table.write_text(table_text)
    exports.write_text(exports_text)
    cuda = [f"-I{SOURCE / 'cuda'}", f"-Wl,--version-script={exports}"]
    compile_library(arch, directory / "libcuda.so.1", *cuda, table, *sources("cuda"))
    nvml = [f'-DDRIVER_VERSION="{version}"', f"-DDRIVER_CUDA_VERSION={cuda_version}"]
    compile_library(arch, directory / "libnvidia-ml.so.1", *nvml, *sources("nvml"))


def build_tree(arch: str, output: Path) -> None:
    for name in ("lib", "host", "files"):
        shutil.rmtree(output / name, ignore_errors=True)
    for version, cuda_version in CUDA_VERSIONS.items():
        build_driver(arch, output / "lib" / version, version, cuda_version)
    rpath = f"-Wl,-rpath,$ORIGIN/../../{library_directory(MACHINES[arch])}"
    compile_to(arch, output / "nvidia-smi", rpath, *sources("smi"))
    for name in ("host", "files"):
        shutil.copytree(SOURCE / name, output / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(SOURCE / "install", output)


def source_digest() -> str:
    paths = (path for path in SOURCE.rglob("*") if not path.is_relative_to(SOURCE / "cluster"))
    files = sorted(path for path in paths if path.is_file() and path.suffix != ".pyc")
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def build(output: Path = DEFAULT_OUTPUT, arch: str = host_arch()) -> Path:
    """Bring `output` up to date. Several processes may ask at once."""
    output.mkdir(parents=True, exist_ok=True)
    with (output / "sources.sha256").open("a+") as stamp:
        fcntl.flock(stamp, fcntl.LOCK_EX)
        stamp.seek(0)
        digest = f"{source_digest()} {arch}"
        if stamp.read() != digest:
            stamp.truncate(0)
            build_tree(arch, output.resolve())
            stamp.write(digest)
    return output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=DEFAULT_OUTPUT)
    parser.add_argument("--arch", choices=list(MACHINES), default=host_arch())
    arguments = parser.parse_args()
    build(arguments.output, arguments.arch)


if __name__ == "__main__":
    main()
