- name: Upgrade
  ansible.builtin.import_playbook: hami.gpu.upgrade

- name: Check the upgrade
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Check that the pods from before are listed as on the earlier shim
      ansible.builtin.assert:
        that:
          - __hami_upgraded.other_shims is superset(['load/steady-worker-1', 'load/steady-worker-2'])
          - __hami_preflight.upgrade.route == 'staged'

- name: Check that it is complete
  ansible.builtin.import_playbook: ../shared/converged.yml
