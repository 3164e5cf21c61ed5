# An inventory with no host.
all:
  vars:
    hami_image_registry: "{{ lookup('env', 'HAMI_LAB_REGISTRY') }}"
    hami_image_base: "{{ lookup('env', 'HAMI_LAB_BASE_IMAGE') }}"
    hami_kube_scheduler_image: "{{ hami_image_registry }}/kube-scheduler"
    hami_values:
      devicePlugin:
        deviceListStrategy: cdi-annotations
        nvidiaNodeSelector: {gpu: null, nvidia.com/gpu.present: "true"}
