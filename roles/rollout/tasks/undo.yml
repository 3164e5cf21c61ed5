- name: See that the host is there
  ansible.builtin.import_tasks: look.yml

- name: Begin the rollback
  hami.gpu.rollout_node:
    step: begin_undo
    look: "{{ __hami_look }}"

- name: Put the container runtime's configuration back
  ansible.builtin.include_role:
    name: hami.gpu.runtime
    tasks_from: undo
  vars:
    __hami_undo: "{{ __hami_failure.undo }}"
  when: __hami_asked.change == 'runtime'

- name: Run hami_rollout_undo_tasks
  ansible.builtin.include_tasks: "{{ __hami_asked.undo_tasks }}"
  when: __hami_asked.change == 'tasks'

- name: Note the rollback
  hami.gpu.rollout_node:
    step: note_undo
