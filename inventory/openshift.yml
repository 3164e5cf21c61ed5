# OpenShift, or any cluster whose GPU nodes the GPU Operator owns. No host is reached over SSH.
all:
  vars:
    hami_kubeconfig: ~/.kube/config
    hami_image_registry: registry.example.com/platform

    # Every GPU node shares, also those that join later. Leave this out and label nodes gpu=on to choose some.
    hami_values:
      devicePlugin:
        nvidiaNodeSelector:
          gpu: null
          nvidia.com/gpu.present: "true"
