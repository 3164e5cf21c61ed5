argument_specs:
  main:
    short_description: Install the chart and wait until GPU pods can run
    options:
      hami_values:
        description: Helm values, laid over the derived ones. runtime/chart/values.yaml lists them.
        type: dict
      hami_simulate:
        description: Give nodes that have no GPU simulated ones. A node with a real driver is refused.
        type: bool
        default: false
      hami_simulate_cards:
        description: Each node's simulated cards, such as T4, L40S, A100, H100 or B200. Empty means two A100-40GB.
        type: list
        elements: str
      hami_simulate_nodes:
        description: >-
          The Kubernetes names of nodes to simulate on, besides gpu_nodes and those with the GPU label. With none of
          the three, every Ready, untainted Linux node that has no GPU is taken.
        type: list
        elements: str
      hami_kube_scheduler_image:
        description: A mirror of registry.k8s.io/kube-scheduler. Without a tag, the cluster's version is used.
        type: str
        default: ""
