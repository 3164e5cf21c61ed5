argument_specs:
  main:
    short_description: Create the namespace, and note each planned change with what it replaces
    options: {}
