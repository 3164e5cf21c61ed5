argument_specs:
  main:
    short_description: Replace the running release, ours or HAMi's, while GPU pods run
    description: Runs on localhost, after hami.gpu.upgrade_plan. Its variables apply to hami.gpu.rollback too.
    options:
      hami_upgrade_canary:
        description: The Kubernetes name of the node that goes first. Empty means the one with the fewest GPU pods.
        type: str
        default: ""
      hami_upgrade_batch_size:
        description: How many nodes change at once after the canary.
        type: int
        default: 5
