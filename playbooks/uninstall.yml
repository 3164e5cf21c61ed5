- name: Look at the GPU nodes
  ansible.builtin.import_playbook: parts/look.yml

- name: Remove the release
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Withdraw
      ansible.builtin.import_role: {name: hami.gpu.uninstall, rolespec_validate: false}

- name: Restore the GPU nodes, one of them first
  hosts: "{{ hostvars.localhost.__hami_removal.hosts | default({}) | list or '!all' }}"
  gather_facts: false
  become: true
  serial: [1, 25%]
  any_errors_fatal: true
  tasks:
    - name: Restore the node
      ansible.builtin.import_role: {name: hami.gpu.uninstall, tasks_from: node, rolespec_validate: false}

- name: Restore the cluster
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Finish
      ansible.builtin.import_role: {name: hami.gpu.uninstall, tasks_from: finish, rolespec_validate: false}
