- name: See who still has a card open
  ansible.builtin.import_tasks: look.yml

- name: Begin the change
  hami.gpu.rollout_node:
    step: change
    look: "{{ __hami_look }}"

- name: Configure the container runtime
  ansible.builtin.include_role:
    name: hami.gpu.runtime
  when: __hami_asked.change == 'runtime'

- name: Run hami_rollout_tasks
  ansible.builtin.include_tasks: "{{ __hami_asked.tasks }}"
  when: __hami_asked.change == 'tasks'
