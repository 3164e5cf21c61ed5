argument_specs:
  main:
    short_description: Remove the release, unless GPU pods run
    options:
      hami_uninstall_gpu_pods:
        description: >-
          What to do when GPU pods run. refuse changes nothing; delete deletes them; leave lets them run within their
          limits, and leaves their nodes for a later run.
        type: str
        choices: [refuse, delete, leave]
        default: refuse
  node:
    short_description: Undo the site record's changes to one node
    options: {}
  finish:
    short_description: Restore labels and the ClusterPolicy, and remove the site record and the namespace
    options:
      hami_uninstall_wait:
        description: >-
          Wait the five minutes that kubelets remember our GPUs, then take them out of the Nodes' status. Otherwise
          they stay there at 0, which does no harm.
        type: bool
        default: false
