- name: Plan the batches
  hami.gpu.rollout_plan:
    window_end: "{{ __hami_request.window_end }}"
  vars:
    __hami_drains: true
  register: __hami_rollout

- name: Hand the plan to the other plays and roles
  ansible.builtin.set_fact:
    __hami_waiting: "{{ __hami_rollout.hosts }}"
    __hami_preflight:
      plan: "{{ __hami_rollout.site_plan | default({}) }}"

- name: Record the runtime's changes
  ansible.builtin.include_role:
    name: hami.gpu.record
  when: __hami_request.change == 'runtime'

- name: Give each node a host that needs no connection
  ansible.builtin.add_host:
    name: "{{ item }}"
  loop: "{{ [] if __hami_request.uses_ssh else __hami_rollout.hosts }}"
  changed_when: false
