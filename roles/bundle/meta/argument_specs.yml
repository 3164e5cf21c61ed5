argument_specs:
  main:
    short_description: Write the images and the collection into the one file that hami_bundle names
    options:
      hami_bundle_kubernetes:
        description: Kubernetes versions to bundle a kube-scheduler for, such as v1.34.3. Empty means the cluster's.
        type: list
        elements: raw
      hami_bundle_architectures:
        description: Empty means those of the cluster's nodes, or amd64 when hami_bundle_kubernetes is set.
        type: list
        elements: str
        choices: [amd64, arm64]
