"""Gives CRI-O a runtime handler, through a drop-in."""

from pathlib import PurePosixPath
from typing import Any, ClassVar

from ..module_utils.crio import DEFAULT_FOLDER, DROP_IN
from ..plugin_utils.config_action import ConfigAction, Options, edits_for
from ..plugin_utils.node_action import Result
from ..plugin_utils.plan.crio import CrioConfig
from ..plugin_utils.plan.runtime_config import unpacked
from ..plugin_utils.plan.toml_edits import Edit


class ActionModule(ConfigAction):
    own_options: ClassVar[dict[str, dict[str, Any]]] = {
        "path": {"type": "str", "default": f"{DEFAULT_FOLDER}/{DROP_IN}"},
        "config": {"type": "str"},
    }

    def plan(self, options: Options) -> tuple[list[Edit], Result]:
        path = PurePosixPath(options["path"])
        drop_in = path / DROP_IN if path.suffix == ".d" else path
        main = options["config"] or str(drop_in.parent.parent / "crio.conf")
        found = self.read_files(crio=main, drop_in=str(drop_in))
        config = CrioConfig(unpacked(found["files"]), str(drop_in))
        return edits_for(config, options), {"low_level_runtime": config.low_level_runtime}
