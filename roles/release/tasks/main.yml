- name: Turn the GPU Operator's device plugin off
  hami.gpu.cluster_policy:
    device_plugin: false
    nodes: "{{ __hami_handover.nodes or omit }}"
  vars:
    __hami_handover: "{{ __hami_preflight.plan.handover }}"
  when: __hami_handover.whole_cluster or __hami_handover.nodes | length > 0

- name: Label the GPU nodes and install the chart
  hami.gpu.site_release:
    plan: "{{ __hami_preflight.plan }}"

- name: Wait until every GPU node offers its cards
  hami.gpu.site_ready:
    plan: "{{ __hami_preflight.plan }}"
  register: __hami_ready
