"""Kubernetes, Helm and crane, from conda-forge."""

import asyncio
import shutil
from pathlib import Path

import rattler
from rattler.exceptions import GatewayError, InstallerError, SolverError

from lab.cache import cached, digest
from lab.errors import LabError

# kubernetes.core drives Helm 4 only on Python 3.12 and later.
TOOLS = ("kubernetes-helm==3.19.0", "crane==0.21.6")


def programs(kubernetes_version: str) -> Path:
    """Return a folder of programs that need nothing else from their packages."""
    specs = [*(f"kubernetes-{part}=={kubernetes_version}" for part in ("server", "node", "client")), *TOOLS]

    def build(folder: Path) -> None:
        scratch = folder / "scratch"
        try:
            asyncio.run(install_packages(specs, scratch))
        except (GatewayError, InstallerError, SolverError) as error:
            raise LabError(
                f"conda-forge did not supply {', '.join(specs)}. "
                f"Check the network, or choose a Kubernetes version that it has.\n{error}"
            ) from None
        for program in (scratch / "prefix/bin").iterdir():
            program.rename(folder / program.name)
        shutil.rmtree(scratch)

    return cached("programs", digest(*specs), build)


async def install_packages(specs: list[str], scratch: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=scratch / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, scratch / "prefix", cache_dir=scratch / "packages", show_progress=False)
