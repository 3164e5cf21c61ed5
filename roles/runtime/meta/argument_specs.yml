argument_specs:
  main:
    short_description: Give the kubelet's container runtime what the plan says it lacks, in one restart
    options:
      hami_runtime_default:
        description: Make nvidia the default runtime. Turning this off later leaves the default as it is.
        type: bool
        default: false
      hami_toolkit_install:
        description: Install the NVIDIA Container Toolkit, with apt or dnf, on nodes that lack it.
        type: bool
        default: false
      hami_toolkit_repository:
        description: NVIDIA's package repository, or a mirror of it. Empty means the sources that the node has.
        type: str
        default: https://nvidia.github.io/libnvidia-container
  undo:
    short_description: Take out what the site record says we put on this node
    description: Leaves `__hami_undone.kept`, a sentence for each file in which something of ours stays.
    options:
      __hami_undo:
        description: This node's entries of the kinds file, toolkit and packages, oldest first.
        type: list
        elements: dict
        required: true
