- name: Look at the GPU nodes
  ansible.builtin.import_playbook: parts/look.yml

- name: Look at the Ascend nodes
  hosts: "{{ groups.npu_nodes | default([]) }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Look
      ansible.builtin.import_role: {name: hami.gpu.snapshot, rolespec_validate: false}
    - name: Look for CDI
      ansible.builtin.import_role: {name: hami.gpu.npu, tasks_from: look, rolespec_validate: false}

- name: Plan
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Check the Ascend nodes
      ansible.builtin.import_role: {name: hami.gpu.npu, rolespec_validate: false}
      when: groups.npu_nodes | default(false) is truthy
    - name: Check the site
      ansible.builtin.import_role: {name: hami.gpu.preflight, rolespec_validate: false}
      when: not __hami_npu.is_alone | default(false)

- name: Prepare the cluster and the GPU nodes
  ansible.builtin.import_playbook: parts/prepare.yml

- name: Label the Ascend nodes
  hosts: "{{ 'localhost' if groups.npu_nodes | default([]) else '!all' }}"
  gather_facts: false
  tasks:
    - name: Label
      ansible.builtin.import_role: {name: hami.gpu.npu, tasks_from: label, rolespec_validate: false}

- name: Install and prove GPU sharing
  ansible.builtin.import_playbook: parts/release.yml
