- name: Look at the GPU nodes
  ansible.builtin.import_playbook: parts/look.yml

- name: Plan
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Check the site
      ansible.builtin.import_role: {name: hami.gpu.upgrade_plan, rolespec_validate: false}

- name: Prepare the cluster and the GPU nodes
  ansible.builtin.import_playbook: parts/prepare.yml

- name: Replace what runs
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Upgrade
      ansible.builtin.import_role: {name: hami.gpu.upgrade, rolespec_validate: false}

- name: Install and prove the rest
  ansible.builtin.import_playbook: parts/release.yml

- name: Say what is left
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Sum up
      ansible.builtin.import_role: {name: hami.gpu.upgrade_summary, rolespec_validate: false}
