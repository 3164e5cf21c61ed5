- name: What stays as it was
  hami.gpu.upgrade_summary:
    left: "{{ __hami_preflight.upgrade.left }}"
  register: __hami_upgraded
