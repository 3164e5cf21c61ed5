argument_specs:
  main:
    short_description: Give containerd the nvidia handler, or NRI for simulated GPUs, where the plan says so
    options: {}
