# Each play takes only the hosts with work, as even a skipped task costs a process for each host.
- name: Prepare the changes
  hosts: "{{ 'localhost' if hostvars.localhost.__hami_preflight.plan.steps | default([]) else '!all' }}"
  gather_facts: false
  tasks:
    - name: Make the images
      ansible.builtin.import_role: {name: hami.gpu.image, rolespec_validate: false}
    - name: Record the changes
      ansible.builtin.import_role: {name: hami.gpu.record, rolespec_validate: false}

- name: Configure the GPU nodes, one of them first
  hosts: "{{ hostvars.localhost.__hami_preflight.plan.hosts | default([]) or '!all' }}"
  gather_facts: false
  become: true
  serial: [1, 25%]
  any_errors_fatal: true
  tasks:
    - name: Configure the runtime
      ansible.builtin.import_role: {name: hami.gpu.runtime, rolespec_validate: false}
    - name: Configure the toolkit
      ansible.builtin.import_role: {name: hami.gpu.toolkit, rolespec_validate: false}
      vars: {__hami_stage: before_release}
    - name: Configure SELinux
      ansible.builtin.import_role: {name: hami.gpu.selinux, rolespec_validate: false}
    - name: Load the images
      ansible.builtin.import_role: {name: hami.gpu.side_load, rolespec_validate: false}
