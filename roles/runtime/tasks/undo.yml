- name: Take our settings out, and restart the runtime if it had any
  hami.gpu.runtime_change:
    undo: "{{ __hami_undo }}"
  # One at a time unless no node of the batch is known to carry a control plane.
  throttle: >-
    {{ ansible_play_batch | map('extract', hostvars)
       | map(attribute='__hami_node.snapshot.runtime.is_server', default=true) is any | int }}
  register: __hami_undone

- name: Remove the NVIDIA Container Toolkit, unless a setting that stays may need it
  vars:
    __hami_installed: "{{ __hami_undo | selectattr('kind', 'eq', 'packages') }}"
  when: __hami_installed != [] and __hami_undone.kept == []
  block:
    - name: Remove the packages that we installed
      ansible.builtin.package:
        use: "{{ __hami_installed[0].manager }}"
        name: "{{ __hami_installed | map(attribute='names') | flatten | unique }}"
        state: absent

    - name: Remove their repository
      ansible.builtin.file:
        path: "{{ item }}"
        state: absent
      loop: "{{ __hami_installed | map(attribute='files') | flatten | unique }}"
