- name: Prove GPU sharing
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Test the nodes
      ansible.builtin.import_role: {name: hami.gpu.smoke, rolespec_validate: false}
