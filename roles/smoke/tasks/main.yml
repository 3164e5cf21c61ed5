- name: Run the smoke Job on the GPU nodes
  hami.gpu.smoke_test:
    nodes: "{{ __hami_preflight.plan.gpu_nodes | default([]) }}"
  register: __hami_smoke
