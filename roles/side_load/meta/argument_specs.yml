argument_specs:
  main:
    short_description: Load the built image onto a node when there is no registry
    options: {}
