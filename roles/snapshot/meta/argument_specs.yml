argument_specs:
  main:
    short_description: Look at a GPU node, changing nothing
    options: {}
