- name: Migrate
  ansible.builtin.import_playbook: hami.gpu.upgrade

- name: Check the migration
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Check that HAMi's pod is listed as on another shim
      ansible.builtin.assert:
        that: __hami_upgraded.other_shims == ['team/old']
