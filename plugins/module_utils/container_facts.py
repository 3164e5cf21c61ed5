"""What each running container really has, read from /proc, so that it is the same under any runtime."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

# The first id after the pod's: a nested container has a second. CRI-O's monitor has the id but is not inside.
_CONTAINER = re.compile(r"pod[0-9a-f_-]{32,36}(?:\.slice)?[/:](?!crio-conmon)[a-z:-]*?([0-9a-f]{64})")
_ENGINES = ("dockerd", "containerd", "podman", "buildkitd")
_SHIM_FOLDER = "usr/local/vgpu"


def look_at_containers(proc: Path) -> dict[str, dict[str, Any]]:
    """By the runtime's id, with only the facts that hold."""
    processes: dict[str, list[Path]] = {}
    for process in sorted(proc.glob("[0-9]*"), key=lambda path: int(path.name)):
        with suppress(OSError):  # It has just ended.
            if found := _CONTAINER.search((process / "cgroup").read_text(errors="replace")):
                processes.setdefault(found[1], []).append(process)
    containers = {}
    for name, members in processes.items():
        with suppress(OSError):
            containers[name] = {key: value for key, value in _look_at(members).items() if value}
    return containers


def _look_at(processes: list[Path]) -> dict[str, Any]:
    """Opens no file of the container's, since its owner decides what is there."""
    root = processes[0] / "root"
    devices = " ".join(path.name for path in (root / "dev").iterdir())
    facts: dict[str, Any] = {
        "cards": len(re.findall(r"\bnvidia\d+\b", devices)),
        "npus": len(re.findall(r"\bdavinci\d+\b", devices)),
    }
    mounts = (processes[0] / "mountinfo").read_text(errors="replace")
    if facts["cards"] or f" /{_SHIM_FOLDER} " in mounts:
        programs = _programs(processes)
        facts |= {
            "has_driver": "/libcuda.so" in mounts or "/libnvidia-ml.so" in mounts,
            "is_preloaded": " /etc/ld.so.preload " in mounts,
            "has_shim": (root / _SHIM_FOLDER / "libvgpu.so").exists(),
            "has_limits": (root / _SHIM_FOLDER / "limits").exists(),
            "engine": next((name for name, _ in programs if name in _ENGINES), ""),
            "unlimited": sorted({name for name, maps in programs if "/libcuda.so" in maps and "/libvgpu" not in maps}),
        }
    # Once it has ended everything above reads as missing, and so does this, which then raises.
    (root / "dev").stat()
    return facts


def _programs(processes: list[Path]) -> list[tuple[str, str]]:
    programs = []
    for process in processes:
        with suppress(OSError):
            name, maps = ((process / file).read_text(errors="replace") for file in ("comm", "maps"))
            programs.append((name.strip(), maps))
    return programs
