"""lab/up: start the lab, unless a healthy one is running."""

import argparse
import contextlib
import os
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lab import access, cluster, conda, debian, host_storage, hub, images, lock, nodes, pulled, record, stop, wheels
from lab.cache import digest
from lab.commands import for_each, retry
from lab.errors import LabError
from lab.layout import KUBERNETES_VERSION, NODES, SIMULATOR, STATE

RECOVERY_SECONDS = 30  # a node that is rebooting is not a broken lab


def main() -> None:
    options = _parse_arguments()
    if not (SIMULATOR / "install").exists():
        raise LabError(f"the simulated driver is not in {SIMULATOR}. Run `make simulator` first.")
    os.umask(0o022)
    lock_descriptor = lock.acquire()
    if not options.fresh and _is_running(options.kubernetes):
        _keep()
    else:
        _start(options.kubernetes or KUBERNETES_VERSION, lock_descriptor)


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="lab/up", description="Start the lab, unless a healthy one is running.")
    parser.add_argument("--fresh", action="store_true", help="replace a running lab with an untouched one")
    parser.add_argument(
        "--kubernetes",
        metavar="VERSION",
        type=_version,
        default=os.environ.get("HAMI_LAB_KUBERNETES") or None,
        help=f"a version that conda-forge has (default: $HAMI_LAB_KUBERNETES, or {KUBERNETES_VERSION})",
    )
    return parser.parse_args()


def _version(text: str) -> str:
    if not re.fullmatch(r"v?\d+\.\d+\.\d+", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a full version, such as {KUBERNETES_VERSION}")
    return text.removeprefix("v")


def _is_running(wanted_version: str | None) -> bool:
    if record.running_hub() is None or wanted_version not in (None, record.read().kubernetes_version):
        return False
    try:
        retry(_check_health, goal="the running lab to answer", seconds=RECOVERY_SECONDS)
    except LabError as error:
        print(f"The lab is broken and will be replaced: {error}", flush=True)
        return False
    return True


def _check_health() -> None:
    for_each(lambda node: hub.ssh(node, "systemctl", "is-active", "kubelet"), NODES)
    images.check_registry()
    cluster.check_nodes(seconds=5)


def _keep() -> None:
    wheels.publish()
    running = record.read()
    print(f"The lab is already up, with Kubernetes {running.kubernetes_version}.")
    if running.sources != _sources():
        print("The lab's or the simulator's files have changed since it started. `lab/up --fresh` applies them.")


def _start(version: str, lock_descriptor: int) -> None:
    began = time.monotonic()
    stop.refuse_inside_lab()
    # Fetch before clearing, so that a failed download costs no running lab.
    with _step(f"Fetching Debian, Kubernetes {version} and wheels, unless cached"):
        trees = [debian.node_tree, debian.image_tree, debian.containerd_2_tree]
        fetches: list[Callable[[], Path]] = [*trees, wheels.download, lambda: conda.programs(version)]
        for_each(lambda fetch: fetch(), fetches)
    programs = conda.programs(version)
    with _step("Clearing what an earlier lab left"):
        stop.clear()
    with _step("Installing the nodes"):
        STATE.mkdir(mode=0o700)
        access.create(programs, images.base_key())
        host_storage.create_mount_points()
        for_each(lambda node: nodes.create(node, programs, version), NODES)
        images.empty_registry(programs)
        wheels.publish()
    with _step("Booting the nodes"):
        hub.start(lock_descriptor)
        cluster.wait_for_ssh()
    with _step("Filling the registry"):
        images.publish(programs, version)
        pulled.save(programs, version)
    with ThreadPoolExecutor() as pool:
        deleting = pool.submit(stop.delete_files)
        with _step("Starting the control plane"):
            cluster.start_control_plane()
        with _step("Joining the workers"):
            cluster.join_workers()
            cluster.wait_until_usable()
    deleting.result()
    record.write(record.Record(version, _sources()))
    print(f"The lab is up after {time.monotonic() - began:.0f} s. Try `lab/run kubectl get nodes`.")


def _sources() -> str:
    return digest(Path(__file__).parent, SIMULATOR)


@contextlib.contextmanager
def _step(title: str) -> Iterator[None]:
    began = time.monotonic()
    print(f"{title} ... ", end="", flush=True)
    try:
        yield
    except BaseException:
        print("stopped", flush=True)
        raise
    print(f"{time.monotonic() - began:.1f} s", flush=True)
