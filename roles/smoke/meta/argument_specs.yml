argument_specs:
  main:
    short_description: Prove on each GPU node that a pod gets its slice and is held to it
    description: Runs on localhost and needs only a kubeconfig. A node with no room for the Job is skipped.
    options:
      hami_smoke_nodes:
        description: The Kubernetes names of the nodes to test. Empty means every GPU node.
        type: list
        elements: str
      hami_smoke_image:
        description: >-
          Another image to run instead of ours, which must print "Test PASSED", such as
          nvcr.io/nvidia/k8s/cuda-sample:vectoradd-cuda12.5.0-ubi8.
        type: str
        default: ""
      hami_smoke_core_limit:
        description: Also load the card for some seconds and check that the core limit holds.
        type: bool
        default: false
