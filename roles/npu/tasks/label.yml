- name: Set the NPU Operator's placement labels
  hami.gpu.npu_site:
    label: true
