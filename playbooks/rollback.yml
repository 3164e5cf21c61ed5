- name: Go back to the previous version
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Go back
      ansible.builtin.import_role: {name: hami.gpu.rollback, rolespec_validate: false}
