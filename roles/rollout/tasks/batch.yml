- name: Cordon the nodes that may start  # noqa: run-once[task]
  hami.gpu.rollout_batch:
    hosts: "{{ ansible_play_batch }}"
  run_once: true
  register: __hami_batch

- name: Note who is still waiting  # noqa: run-once[task]
  ansible.builtin.set_fact:
    __hami_waiting: "{{ __hami_batch.waiting }}"
  run_once: true
  delegate_to: localhost
  delegate_facts: true

- name: Stop here
  ansible.builtin.meta: end_play
  when: __hami_batch.is_stopped

- name: Pass over the others
  ansible.builtin.meta: end_host
  when: inventory_hostname not in __hami_batch.begun

- name: Change the node
  block:
    - name: Drain the node
      hami.gpu.rollout_node:
        step: drain
      register: __hami_drained

    - name: Make the change
      ansible.builtin.include_tasks: change.yml
      when: __hami_drained.needs_change

    - name: Check the node
      ansible.builtin.include_tasks: check.yml
      when: not __hami_drained.is_left
  rescue:
    - name: Deal with the failure
      ansible.builtin.import_tasks: recover.yml
