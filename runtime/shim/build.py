"""Build libvgpu.so for glibc 2.17 and later, with nothing but the wheels in requirements.txt."""

import argparse
import platform
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

SOURCE = Path(__file__).resolve().parent
MACHINES = {"amd64": "x86_64", "arm64": "aarch64"}
WARNINGS = ["-Wall", "-Wextra", "-Werror"]


def host_arch() -> str:
    return {machine: arch for arch, machine in MACHINES.items()}[platform.machine()]


def nvidia_headers() -> Path:
    """The directory that holds cuda.h, cudaTypedefs.h and nvml.h."""
    return Path(str(distribution("nvidia-cuda-runtime").locate_file("nvidia/cu13/include")))


def compiler(arch: str) -> list[str]:
    """The start of a C compiler command that targets glibc 2.17 and finds NVIDIA's headers."""
    target = f"{MACHINES[arch]}-linux-gnu.2.17"
    return [sys.executable, "-m", "ziglang", "cc", "-target", target, "-isystem", str(nvidia_headers()), *WARNINGS]


def library_arguments(output: Path) -> list[str]:
    """What follows any compiler's name to make the shim."""
    sources = sorted(str(path) for path in SOURCE.glob("*.c"))
    options = ["-std=gnu11", "-D_GNU_SOURCE", "-O2", "-flto", "-fPIC", "-shared", "-fvisibility=hidden"]
    # -Bsymbolic: a hook's address must be ours even where the program defines the same name.
    linking = ["-Wl,-soname,libvgpu.so,-Bsymbolic,-z,nodelete", "-ldl", "-lpthread"]
    return [*options, "-o", str(output), *sources, *linking]


def build(output: Path, arch: str) -> None:
    # Running processes have the old file mapped, so it is replaced and never written to.
    unfinished = output.with_name(f"{output.name}.new")
    output.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run([*compiler(arch), "-s", *library_arguments(unfinished)], check=True)
    unfinished.replace(output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--arch", choices=MACHINES, default=host_arch())
    arguments = parser.parse_args()
    build(arguments.output, arguments.arch)


if __name__ == "__main__":
    main()
