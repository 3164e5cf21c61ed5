- name: Label the shim's directory for containers
  hami.gpu.selinux_label:
    path: "{{ __hami_rules[inventory_hostname].path }}"
    setype: "{{ __hami_rules[inventory_hostname].type }}"
  vars:
    __hami_rules: "{{ hostvars.localhost.__hami_preflight.plan.selinux }}"
  when: inventory_hostname in __hami_rules
