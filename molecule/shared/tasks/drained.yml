# A user's tasks. They fail unless the node is as the rollout promises.
- name: Ask the cluster about this node
  ansible.builtin.command: kubectl get node/{{ inventory_hostname }} -o jsonpath={.spec.unschedulable}
  delegate_to: localhost
  become: false
  changed_when: false
  register: cordon
  failed_when: cordon.stdout != 'true'

- name: Ask for its pods
  ansible.builtin.command: kubectl get pods -A --field-selector spec.nodeName={{ inventory_hostname }} -o name
  delegate_to: localhost
  become: false
  changed_when: false
  register: pods
  failed_when: pods.rc != 0 or pods.stdout is search('model|hami-device-plugin')
