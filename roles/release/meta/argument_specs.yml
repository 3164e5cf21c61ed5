argument_specs:
  main:
    short_description: Install the chart and wait until GPU pods can run
    options:
      hami_values:
        description: Helm values, laid over the derived ones. runtime/chart/values.yaml lists them.
        type: dict
      hami_kube_scheduler_image:
        description: A mirror of registry.k8s.io/kube-scheduler. Without a tag, the cluster's version is used.
        type: str
        default: ""
