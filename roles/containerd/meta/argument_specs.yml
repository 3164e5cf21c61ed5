argument_specs:
  main:
    short_description: Give containerd the nvidia handler where the plan says so
    options: {}
