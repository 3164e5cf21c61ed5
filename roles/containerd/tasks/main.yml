- name: Add the nvidia handler and restart containerd
  hami.gpu.containerd_handler:
    handler: nvidia
    path: "{{ __hami_edits[inventory_hostname].path }}"
    sha256: "{{ __hami_edits[inventory_hostname].sha256 }}"
    addition: "{{ __hami_edits[inventory_hostname].addition }}"
  vars:
    __hami_edits: "{{ hostvars.localhost.__hami_preflight.plan.containerd }}"
  when: inventory_hostname in __hami_edits
