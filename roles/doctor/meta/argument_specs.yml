argument_specs:
  main:
    short_description: Name what is broken, from the host up, with its fix
    description: Runs on localhost, after hami.gpu.examine has run on the nodes. Changes nothing there or in the cluster.
    options:
      hami_pod:
        description: The pod to explain, as namespace/name.
        type: str
        default: ""
      hami_doctor_json:
        description: A file to write the findings to, as JSON.
        type: path
        default: ""
      hami_doctor_save:
        description: A file to write the snapshot to, for hami_snapshot. It holds no secret.
        type: path
        default: ""
