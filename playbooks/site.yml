- name: Look at the GPU nodes
  hosts: gpu_nodes
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - hami.gpu.snapshot

- name: Look at the Ascend nodes
  hosts: "{{ groups.npu_nodes | default([]) }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - hami.gpu.snapshot
  tasks:
    - name: Look for CDI
      ansible.builtin.import_role: {name: hami.gpu.npu, tasks_from: look}

- name: Plan and prepare
  hosts: localhost
  gather_facts: false
  roles:
    - {role: hami.gpu.npu, when: groups.npu_nodes | default(false) is truthy}
    - {role: hami.gpu.preflight, when: not __hami_npu.is_alone | default(false)}
    - {role: hami.gpu.image, when: __hami_preflight.plan is defined}
    - {role: hami.gpu.record, when: __hami_preflight.plan is defined}
  tasks:
    - name: Label the Ascend nodes
      ansible.builtin.import_role: {name: hami.gpu.npu, tasks_from: label}
      when: __hami_npu.is_alone is defined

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

- name: Install GPU sharing
  hosts: localhost
  gather_facts: false
  roles:
    - {role: hami.gpu.release, when: __hami_preflight.plan is defined}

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
    - {role: hami.gpu.smoke, when: __hami_preflight.plan is defined}
    - {role: hami.gpu.summary, when: __hami_preflight.plan is defined}
