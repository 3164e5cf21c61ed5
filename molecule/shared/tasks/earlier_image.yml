- name: Read the agents' DaemonSet and the nodes
  ansible.builtin.command: kubectl get --output=json --namespace=hami-system daemonset/hami-device-plugin node/worker-1 node/worker-2
  changed_when: false
  register: found

- name: Check that the earlier image runs, and that nothing is held or cordoned
  vars:
    objects: "{{ (found.stdout | from_json)['items'] }}"
  ansible.builtin.assert:
    that:
      - objects[0].spec.template.spec.containers[0].image == lookup('env', 'EARLIER_IMAGE')
      - objects[0].spec.updateStrategy.type == 'RollingUpdate'
      - "'hami.io/upgrade' not in objects[0].metadata.annotations"
      - objects[1:] | selectattr('spec.unschedulable', 'defined') | length == 0
