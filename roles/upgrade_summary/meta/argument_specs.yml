argument_specs:
  main:
    short_description: Name the pods on an earlier shim, and the nodes that NVIDIA's plugin still serves
    options: {}
