"""Edit an OCI bundle as nvidia-container-runtime does before runc creates the container."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import injection, kernel_module
from .cards import read_cards
from .layout import DEVICE_MAJOR, DeviceNode

Spec = dict[str, Any]


def requested_devices(spec: Spec) -> str:
    variables = dict(entry.partition("=")[::2] for entry in spec.get("process", {}).get("env", []))
    return str(variables.get("NVIDIA_VISIBLE_DEVICES") or "void")


def add_mounts(spec: Spec, root: Path, mounts: Sequence[injection.Mount]) -> None:
    spec.setdefault("mounts", []).extend(
        {
            "destination": f"/{mount.container}",
            "type": "bind",
            "source": str((root / mount.host).resolve()),
            "options": ["bind", "nosuid", "nodev", "rw" if mount.writable else "ro"],
        }
        for mount in mounts
    )


def add_devices(spec: Spec, nodes: Sequence[DeviceNode]) -> None:
    linux = spec.setdefault("linux", {})
    devices = linux.setdefault("devices", [])
    rules = linux.setdefault("resources", {}).setdefault("devices", [])
    present = {device["path"] for device in devices}
    for node in nodes:
        numbers = {"type": "c", "major": DEVICE_MAJOR, "minor": node.minor}
        rules.append({"allow": True, **numbers, "access": "rw"})
        if f"/{node.path}" not in present:
            devices.append({"path": f"/{node.path}", **numbers, "fileMode": 0o666, "uid": 0, "gid": 0})


def edit_bundle(root: Path, bundle: Path) -> None:
    config = bundle / "config.json"
    spec = json.loads(config.read_text())
    request = requested_devices(spec)
    if request == "void":
        return
    if not kernel_module.is_loaded(root):
        raise LookupError("initialization error: nvml error: driver not loaded; start nvidia-simulator.service")
    add_devices(spec, injection.device_nodes(injection.select_cards(request, read_cards(root))))
    add_mounts(spec, root, injection.mounts(bundle / spec["root"]["path"]))
    config.write_text(json.dumps(spec))


def main() -> None:
    parser = argparse.ArgumentParser(allow_abbrev=False, add_help=False)
    parser.add_argument("machine_root", type=Path)
    parser.add_argument("--bundle", "-b", type=Path, default=Path())
    parser.add_argument("--log", type=Path)
    arguments, _ = parser.parse_known_args()
    try:
        edit_bundle(arguments.machine_root, arguments.bundle)
    except LookupError as error:
        message = f"nvidia-container-runtime: {error}"
        # containerd takes the reason for a failed create from runc's log.
        if arguments.log:
            with arguments.log.open("a") as log:
                print(json.dumps({"level": "error", "msg": message}), file=log)
        sys.exit(message)


if __name__ == "__main__":
    main()
