- name: Change a setting of the NVIDIA Container Toolkit
  hami.gpu.toolkit_setting:
    path: "{{ __hami_edit.path }}"
    flag: "{{ __hami_edit.key }}"
    value: "{{ __hami_edit.value }}"
  vars:
    __hami_edits: "{{ hostvars.localhost.__hami_preflight.plan.injection[__hami_stage] }}"
    __hami_edit: "{{ __hami_edits[inventory_hostname] }}"
  when: inventory_hostname in __hami_edits
