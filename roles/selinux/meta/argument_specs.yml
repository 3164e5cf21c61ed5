argument_specs:
  main:
    short_description: Give the shim's directory a lasting SELinux label, where the plan says so
    options: {}
  undo:
    short_description: Take back the SELinux rules among a node's entries of the site record
    options:
      __hami_undo:
        description: The node's entries, oldest first.
        type: list
        elements: dict
        required: true
