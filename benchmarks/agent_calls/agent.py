"""The agent as it is shipped, with a folder in the place of its pod's mounts."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

from hami.agent import __main__ as agent
from hami.agent.settings import Settings

root = Path(sys.argv.pop(1))
paths: dict[str, Any] = {
    "host": root / "host",
    "proc": root / "proc",
    "shim": root / "libvgpu.so",
    "node_config_file": root / "config.json",
    "plugin_directory": root / "plugins",
    "pod_resources_directory": root,
}
vars(agent)["Settings"] = partial(Settings, **paths)
agent.main()
