- name: Check that the node is drained
  ansible.builtin.import_tasks: ../../shared/tasks/drained.yml

- name: Take over half of the window, so that a second node cannot finish
  ansible.builtin.pause:
    seconds: "{{ [1, (hostvars.localhost.__hami_request.window_end - now().timestamp()) / 2] | max | int }}"
  when: hami_rollout_until is defined
