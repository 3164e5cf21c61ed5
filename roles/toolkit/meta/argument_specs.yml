argument_specs:
  main:
    short_description: Make the planned change to the NVIDIA Container Toolkit's settings
    options: {}
