- name: Note the failure
  hami.gpu.rollout_node:
    step: fail
    reason: "{{ __hami_reason }}"
  register: __hami_failure

- name: Roll back, and check again
  block:
    - name: Roll back
      ansible.builtin.include_tasks: undo.yml
      when: __hami_failure.undoes

    - name: Check the node again
      ansible.builtin.include_tasks: check.yml
      when: __hami_failure.rechecks
  rescue:
    - name: Keep the node cordoned
      hami.gpu.rollout_node:
        step: keep_cordoned
        reason: "{{ __hami_reason }}"
