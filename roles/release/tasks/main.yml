- name: Label the GPU nodes and install the chart
  hami.gpu.site_release:
    plan: "{{ __hami_preflight.plan }}"

- name: Wait until every GPU node offers its cards
  hami.gpu.site_ready:
    plan: "{{ __hami_preflight.plan }}"
  register: __hami_ready
