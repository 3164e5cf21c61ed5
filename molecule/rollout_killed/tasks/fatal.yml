- name: Check that the node is drained
  ansible.builtin.import_tasks: ../../shared/tasks/drained.yml

- name: Kill the controller, if it gave its pid
  when: controller is defined
  delegate_to: localhost
  become: false
  block:
    - name: See that a second rollout is refused meanwhile
      ansible.builtin.command: ansible-playbook hami.gpu.rollout
      changed_when: false
      register: second
      failed_when: "'Another rollout or upgrade is running' not in second.stdout ~ second.stderr"

    - name: Kill it
      ansible.builtin.command: sh -c 'kill -KILL {{ controller }}'
      changed_when: true
