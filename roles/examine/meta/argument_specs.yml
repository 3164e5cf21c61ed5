argument_specs:
  main:
    short_description: Look at a GPU or NPU node for a diagnosis, changing nothing
    description: A node that cannot be reached or read does not stop the run.
    options:
      hami_snapshot:
        description: A saved snapshot to read, in place of the nodes and the cluster.
        type: path
        default: ""
