"""CRI-O."""

from __future__ import annotations

from pathlib import Path

from .config_files import crio_files
from .cri import crio_dump
from .dumps import Tables, children, read_dump
from .goals import State
from .processes import run
from .runtime import CRIO, Runtime, Sight

DEFAULT_CONFIG = "/etc/crio/crio.conf"
DEFAULT_FOLDER = "/etc/crio/crio.conf.d"
DROP_IN = "99-zz-hami-gpu.conf"  # After NVIDIA's 99-nvidia.conf, whose handler may lack a monitor.


def state_of(tables: Tables) -> State:
    """`crio config` leaves out what has its default value."""
    runtime = tables.get(("crio", "runtime"), {})
    return State(
        {
            name: table.get("runtime_path", "")
            for name, table in children(tables, "crio", "runtime", "runtimes").items()
        },
        runtime.get("default_runtime", ""),
        has_cdi=runtime.get("cdi_spec_dirs") != "[]",
        has_nri=tables.get(("crio", "nri"), {}).get("enable_nri") != "false",
    )


class Crio(Runtime):
    name = CRIO

    def files(self) -> list[str]:
        return crio_files(self.config, self._folder)

    def configured(self) -> State:
        return state_of(read_dump(run(self.binary, "--config", self.config, "--config-dir", self._folder, "config")))

    def look(self) -> Sight:
        tables = read_dump(crio_dump(self.socket))
        nri = tables.get(("crio", "nri"), {})
        return Sight(
            state_of(tables),
            self.configured(),
            {"socket_path": nri["nri_listen"], "disable_connections": nri["nri_disable_connections"]} if nri else {},
            Path(tables["crio",]["runroot"]).glob("*-containers/*/userdata/config.json"),
        )

    @property
    def _folder(self) -> str:
        return str(Path(self.drop_in).parent)
