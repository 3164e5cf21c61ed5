"""GPU hosts as the node snapshot describes them."""

from ansible_collections.hami.gpu.plugins.plugin_utils.plan.toml_edits import Edit
from ansible_collections.hami.gpu.plugins.plugin_utils.site.hosts import Host, Runtime

EDIT = Edit("/etc/containerd/config.toml", "ab" * 32, "[added]\n")
RUNTIME = Runtime(version="1.7.24", service="containerd.service", config=EDIT.path)
HOST = Host("boot-n1", "n1", "/usr/bin/nvidia-container-runtime", runtime=RUNTIME, edits={"nvidia": (EDIT,)})
# Fields of a host whose runtime is no service of its own.
UNMANAGED = {"runtime": Runtime(), "edits": {}, "obstacles": dict.fromkeys(("nvidia", "nri"), "it cannot be restarted")}
