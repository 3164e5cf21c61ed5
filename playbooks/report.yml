- name: Examine the nodes
  hosts: ~(gpu|npu)_nodes$
  gather_facts: false
  become: true
  tasks:
    - name: Examine
      ansible.builtin.import_role: {name: hami.gpu.examine, rolespec_validate: false}

- name: Show where the GPUs went
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Report
      ansible.builtin.import_role: {name: hami.gpu.report, rolespec_validate: false}
