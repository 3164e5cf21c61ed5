- name: Install GPU sharing
  hosts: "{{ 'localhost' if hostvars.localhost.__hami_preflight.plan is defined else '!all' }}"
  gather_facts: false
  tasks:
    - name: Install
      ansible.builtin.import_role: {name: hami.gpu.release, rolespec_validate: false}

- name: Make the toolkit strict where nvidia is the default runtime
  hosts: "{{ hostvars.localhost.__hami_preflight.plan.injection.after_release | default({}) | list or '!all' }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Configure the toolkit
      ansible.builtin.import_role: {name: hami.gpu.toolkit, rolespec_validate: false}
      vars: {__hami_stage: after_release}

- name: Prove it
  hosts: "{{ 'localhost' if hostvars.localhost.__hami_preflight.plan.gpu_nodes | default([]) else '!all' }}"
  gather_facts: false
  tasks:
    - name: Test the nodes
      ansible.builtin.import_role: {name: hami.gpu.smoke, rolespec_validate: false}
    - name: Sum up
      ansible.builtin.import_role: {name: hami.gpu.summary, rolespec_validate: false}
