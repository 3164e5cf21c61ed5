- name: Read the request and take the lock
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Start
      ansible.builtin.import_role: {name: hami.gpu.rollout, rolespec_validate: false}

- name: Look at the nodes
  hosts: "{{ groups.gpu_nodes | default([]) + groups.npu_nodes | default([]) }}"
  gather_facts: false
  become: true
  ignore_unreachable: true
  tasks:
    - name: Look
      ansible.builtin.import_role: {name: hami.gpu.snapshot, rolespec_validate: false}

- name: Plan
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Plan the rollout
      ansible.builtin.import_role: {name: hami.gpu.rollout, tasks_from: plan, rolespec_validate: false}

# A node that is passed over proves nothing, so this play goes on until it has begun one.
- name: Change the canary
  hosts: "{{ hostvars.localhost.__hami_waiting | default([]) }}"
  gather_facts: false
  become: true
  serial: 1
  tasks:
    - name: Change one node
      ansible.builtin.import_role: {name: hami.gpu.rollout, tasks_from: batch, rolespec_validate: false}

    - name: Go on to the batches
      ansible.builtin.meta: end_play

- name: Change the other nodes
  hosts: "{{ hostvars.localhost.__hami_waiting | default([]) }}"
  gather_facts: false
  become: true
  serial: "{{ hostvars.localhost.__hami_rollout.batch_size | default(1) }}"
  tasks:
    - name: Change one batch
      ansible.builtin.import_role: {name: hami.gpu.rollout, tasks_from: batch, rolespec_validate: false}

- name: Sum up
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Sum the rollout up
      ansible.builtin.import_role: {name: hami.gpu.rollout, tasks_from: summary, rolespec_validate: false}
