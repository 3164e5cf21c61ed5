"""Edit an OCI bundle as nvidia-container-runtime does before runc creates the container."""

import argparse
import json
import sys
import tomllib
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import Any

from . import faults, injection
from .layout import RUNTIME_SETTINGS, DeviceNode
from .setup import read_cards

Spec = dict[str, Any]
DEVICE_LIST_DIRECTORY = PurePath("/var/run/nvidia-container-devices")


def read_settings(root: Path) -> dict[str, Any]:
    path = root / RUNTIME_SETTINGS
    try:
        return tomllib.loads(path.read_text()) if path.exists() else {}
    except tomllib.TOMLDecodeError as error:
        raise LookupError(f"error loading config: {path}: {error}") from error


def devices_named_by_mounts(spec: Spec) -> list[str]:
    paths = (PurePath(mount["destination"]) for mount in spec.get("mounts", []) if mount.get("source") == "/dev/null")
    return [str(path.relative_to(DEVICE_LIST_DIRECTORY)) for path in paths if DEVICE_LIST_DIRECTORY in path.parents]


def requested_devices(spec: Spec, settings: dict[str, Any]) -> str:
    if settings.get("accept-nvidia-visible-devices-as-volume-mounts") and (names := devices_named_by_mounts(spec)):
        return ",".join(names)
    process = spec.get("process", {})
    is_privileged = "CAP_SYS_ADMIN" in process.get("capabilities", {}).get("bounding", [])
    if not is_privileged and not settings.get("accept-nvidia-visible-devices-envvar-when-unprivileged", True):
        return "void"
    variables = dict(entry.partition("=")[::2] for entry in process.get("env", []))
    return str(variables.get("NVIDIA_VISIBLE_DEVICES") or "void")


def add_mounts(spec: Spec, root: Path, mounts: Sequence[injection.Mount]) -> None:
    spec.setdefault("mounts", []).extend(
        {
            "destination": f"/{mount.container}",
            "type": "bind",
            "source": str((root / mount.host).resolve()),
            "options": mount.options,
        }
        for mount in mounts
    )


def add_devices(spec: Spec, nodes: Sequence[DeviceNode]) -> None:
    linux = spec.setdefault("linux", {})
    devices = linux.setdefault("devices", [])
    rules = linux.setdefault("resources", {}).setdefault("devices", [])
    present = {device["path"] for device in devices}
    for node in nodes:
        numbers = {"type": "c", "major": node.major, "minor": node.minor}
        rules.append({"allow": True, **numbers, "access": "rw"})
        if f"/{node.path}" not in present:
            devices.append({"path": f"/{node.path}", **numbers, "fileMode": 0o666, "uid": 0, "gid": 0})


def edit_bundle(root: Path, bundle: Path) -> None:
    config = bundle / "config.json"
    spec = json.loads(config.read_text())
    request = requested_devices(spec, read_settings(root))
    if request == "void":
        return
    cards = injection.select_cards(request, read_cards(root))
    faults.require_answer(root, cards)
    add_devices(spec, injection.device_nodes(cards))
    add_mounts(spec, root, injection.mounts(root))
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
