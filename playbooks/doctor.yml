- name: Examine the nodes
  hosts: ~(gpu|npu)_nodes$
  gather_facts: false
  become: true
  tasks:
    - name: Examine
      ansible.builtin.import_role: {name: hami.gpu.examine, rolespec_validate: false}

- name: Name what is broken
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Diagnose
      ansible.builtin.import_role: {name: hami.gpu.doctor, rolespec_validate: false}
