- name: Restore the node
  vars:
    __hami_work: "{{ hostvars.localhost.__hami_removal.hosts[inventory_hostname] }}"
  block:
    - name: Undo the changes to the container runtime and the toolkit
      ansible.builtin.include_role:
        name: hami.gpu.runtime
        tasks_from: undo
      vars:
        __hami_undo: "{{ __hami_work.runtime }}"
      when: __hami_work.runtime | length > 0

    - name: Remove our SELinux labels
      ansible.builtin.include_role:
        name: hami.gpu.selinux
        tasks_from: undo
      vars:
        __hami_undo: "{{ __hami_work.selinux }}"
      when: __hami_work.selinux | length > 0

    - name: Remove our images and the agent's files
      hami.gpu.node_cleanup:
        entries: "{{ __hami_work.leftovers }}"
      register: __hami_cleaned
