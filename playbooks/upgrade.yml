- name: Look at the GPU nodes
  hosts: gpu_nodes
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - hami.gpu.snapshot

- name: Plan and prepare
  hosts: localhost
  gather_facts: false
  roles:
    - hami.gpu.upgrade_plan
    - hami.gpu.image
    - hami.gpu.record

# Only the hosts with work: even a skipped task costs a process for each host, and the first must be a real trial.
- name: Configure the GPU nodes, one of them first
  hosts: "{{ hostvars.localhost.__hami_preflight.plan.hosts | default([]) or '!all' }}"
  gather_facts: false
  become: true
  serial: [1, 25%]
  any_errors_fatal: true
  roles:
    - hami.gpu.runtime
    - role: hami.gpu.toolkit
      vars: {__hami_stage: before_release}
    - hami.gpu.selinux
    - hami.gpu.side_load

- name: Replace what runs
  hosts: localhost
  gather_facts: false
  roles:
    - hami.gpu.upgrade
    - hami.gpu.release

- name: Make the toolkit strict where nvidia is the default runtime
  hosts: "{{ hostvars.localhost.__hami_preflight.plan.injection.after_release | default({}) | list or '!all' }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - role: hami.gpu.toolkit
      vars: {__hami_stage: after_release}

- name: Prove it
  hosts: localhost
  gather_facts: false
  roles:
    - role: hami.gpu.smoke
      when: __hami_preflight.plan.gpu_nodes | length > 0
    - role: hami.gpu.summary
      when: __hami_preflight.plan.gpu_nodes | length > 0
    - hami.gpu.upgrade_summary
