- name: Configure containerd and restart it
  hami.gpu.containerd_edit:
    edit: "{{ __hami_edits[inventory_hostname] }}"
  vars:
    __hami_edits: "{{ hostvars.localhost.__hami_preflight.plan.runtime }}"
  when: inventory_hostname in __hami_edits
