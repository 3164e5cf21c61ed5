- name: Refuse a run that leaves out the controller
  ansible.builtin.fail:
    msg: The diagnosis is made on localhost. Add it to --limit.
  when: ansible_limit is defined and 'localhost' not in ansible_limit

- name: Read the driver, the toolkit, the runtime and the containers
  hami.gpu.node_facts:
  register: __hami_node
  ignore_unreachable: true
  failed_when: false
  when: hami_snapshot | default('') is falsy
