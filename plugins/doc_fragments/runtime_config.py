"""What containerd_config and crio_config document alike."""


class ModuleDocFragment:
    DOCUMENTATION = """
options:
  handler:
    description: The handler's name, which a RuntimeClass refers to.
    type: str
    default: nvidia
  binary:
    description:
      - The program that the handler runs.
      - Without it, a handler that is there keeps its own, and a new one gets C(/usr/bin/nvidia-container-runtime).
    type: str
  default:
    description: Make the handler the default runtime. V(false) leaves the default as it is.
    type: bool
    default: false
  cdi:
    description: Make sure that CDI is on. V(false) leaves it as it is.
    type: bool
    default: false
  nri:
    description: Make sure that NRI is on. V(false) leaves it as it is.
    type: bool
    default: false
attributes:
  check_mode:
    description: Says what it would change, and changes nothing.
    support: full
  diff_mode:
    description: Shows only the changed settings, since the files can hold registry credentials.
    support: full
notes:
  - Edits files only. Restart the runtime when the task reports a change.
"""
