- name: Bundle GPU sharing for a site with no network
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Bundle
      ansible.builtin.import_role: {name: hami.gpu.bundle, rolespec_validate: false}
