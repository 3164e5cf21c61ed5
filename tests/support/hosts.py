"""GPU hosts as the node snapshot describes them."""

from ansible_collections.hami.gpu.plugins.plugin_utils.plan.containerd_files import Edit
from ansible_collections.hami.gpu.plugins.plugin_utils.site.hosts import Host

EDIT = Edit("/etc/containerd/config.toml", "ab" * 32, "[added]\n")
HOST = Host("boot-n1", "n1", "/usr/bin/nvidia-container-runtime", containerd_service="containerd.service", edit=EDIT)
