- name: Take back the SELinux rule for the shim's directory
  hami.gpu.selinux_label:
    path: "{{ item.path }}"
    setype: "{{ item.type }}"
    previous: "{{ item.previous }}"
    state: absent
  loop: "{{ __hami_undo | selectattr('kind', 'eq', 'selinux') | reverse | list }}"
  loop_control:
    label: "{{ item.path }}"
