argument_specs:
  main:
    short_description: Check the variables, the nodes and the cluster, and plan the changes
    description: Runs on localhost, after hami.gpu.snapshot has run on gpu_nodes. Its variables apply to every role.
    options:
      hami_kubeconfig:
        description: The cluster's kubeconfig. Empty means $KUBECONFIG, else ~/.kube/config.
        type: path
        default: ""
      hami_context:
        description: The context in that kubeconfig. Empty means its current one.
        type: str
        default: ""
      hami_namespace:
        description: Where the release, the site record and the smoke Jobs live.
        type: str
        default: hami-system
      hami_timeout:
        description: Seconds to wait for the nodes to offer their cards, and again for the smoke Jobs.
        type: int
        default: 300
