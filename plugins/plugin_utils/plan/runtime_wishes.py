"""What the user asks of the nodes beyond what GPU sharing needs."""

from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from ...module_utils.goals import DEFAULT
from ..site.hosts import Host, Toolkit
from .runtime_config import NVIDIA_RUNTIME


@dataclass(frozen=True)
class RuntimeWishes:
    runtime_default: bool
    toolkit_install: bool
    toolkit_repository: str

    def installs_on(self, host: Host) -> bool:
        return self.toolkit_install and not host.nvidia_runtime

    def toolkit_of(self, host: Host, toolkit: Toolkit) -> Toolkit:
        """As it will be once these wishes are met, so that one run does all that follows from them."""
        if self.installs_on(host):
            toolkit = replace(toolkit, ctk=str(PurePosixPath(NVIDIA_RUNTIME).with_name("nvidia-ctk")))
        if self.runtime_default and DEFAULT in host.edits:
            toolkit = replace(toolkit, is_default_runtime=True)
        return toolkit
