# Here and in the other playbooks, rolespec_validate is off: it would cost a process for each role and host, and every
# action already checks the variables against all the roles' argument specs.
- name: Look at the GPU nodes
  hosts: gpu_nodes
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Look
      ansible.builtin.import_role: {name: hami.gpu.snapshot, rolespec_validate: false}
