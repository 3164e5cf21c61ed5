"""Periodic work on behalf of the containers that hold slices."""

import asyncio
from collections.abc import Iterable
from pathlib import Path

from ..kube.mirror import Mirror
from ..model.pods import Pod
from .slices import SliceDirectories

_SWEEP_SECONDS = 30


def running_tenants(pods: Iterable[Pod], directories: SliceDirectories) -> dict[str, Path]:
    return {
        container_id: directories.path_of(pod.uid, name)
        for pod in pods
        for name, container_id in pod.running_containers.items()
        if name in pod.grant and (directories.path_of(pod.uid, name) / "limits").exists()
    }


async def sweep_directories(pods: Mirror[Pod], directories: SliceDirectories) -> None:
    while True:
        directories.sweep(pod.uid for pod in pods.items.values() if not pod.finished)
        await asyncio.sleep(_SWEEP_SECONDS)
