argument_specs:
  main:
    short_description: Say what a site run did
    options: {}
