- name: Summary
  hami.gpu.site_summary:
    plan: "{{ __hami_preflight.plan }}"
    nodes: "{{ __hami_ready.nodes | default([]) }}"
    smoke: "{{ __hami_smoke }}"
