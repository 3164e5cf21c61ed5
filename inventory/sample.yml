# A kubeadm-style cluster whose GPU hosts have the NVIDIA driver and Container Toolkit installed.
# Copy this file, then: ansible-playbook -i YOUR_COPY hami.gpu.site --check --diff
all:
  # Every hami_* variable applies to the whole cluster, so it belongs here and not under a group or host.
  vars:
    # Empty or absent means $KUBECONFIG, else ~/.kube/config.
    hami_kubeconfig: ~/.kube/config

    # With a registry, the image is pushed there. Without one, it is loaded onto gpu_nodes over SSH.
    # hami_image_registry: registry.example.com/platform

    # Helm values, under HAMi's names. runtime/chart/values.yaml lists them.
    hami_values:
      devicePlugin:
        deviceSplitCount: 10

  children:
    # Reached over SSH, as root or with sudo. The names need not be the Kubernetes nodes' names.
    gpu_nodes:
      vars:
        ansible_user: admin
      hosts:
        gpu-1.example.com:
        gpu-2.example.com:

    # Ascend nodes, which the NPU Operator runs. site checks them, and rollout upgrades them.
    # npu_nodes:
    #   hosts:
    #     npu-1.example.com:
