argument_specs:
  main:
    short_description: Go back to the previous version, or to HAMi after a migration
    description: Runs on localhost and needs only a kubeconfig and Helm.
    options:
      hami_rollback_revision:
        description: The Helm revision to go back to. 0 means the last one of the previous version.
        type: int
        default: 0
