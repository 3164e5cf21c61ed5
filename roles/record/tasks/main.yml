- name: Record the planned changes in the cluster
  hami.gpu.site_record:
    plan: "{{ __hami_preflight.plan }}"
