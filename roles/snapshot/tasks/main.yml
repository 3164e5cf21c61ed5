- name: Refuse a limited run
  ansible.builtin.fail:
    msg: The plan covers the whole cluster, so it needs every host and localhost. Run again without --limit.
  when: ansible_limit is defined
  run_once: true  # noqa: run-once[task]

- name: Read the driver, the toolkit and the container runtime
  hami.gpu.node_snapshot:
  register: __hami_node
