- name: Check that the node is drained
  ansible.builtin.import_tasks: ../../shared/tasks/drained.yml

- name: Ask for a reboot, as a driver package does
  ansible.builtin.copy: {dest: /var/run/reboot-required, content: "", mode: "0644"}

- name: Wait until the tenant runs on the other node
  ansible.builtin.import_tasks: ../../shared/tasks/tenant_node.yml
  delegate_to: localhost
  become: false
