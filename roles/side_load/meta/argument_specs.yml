argument_specs:
  main:
    short_description: Load the built images onto a node when there is no registry
    options: {}
