- name: Look at the nodes again
  hosts: gpu_nodes
  gather_facts: false
  roles:
    - hami.gpu.snapshot

- name: Check that site has nothing to do
  hosts: localhost
  gather_facts: false
  roles:
    - hami.gpu.preflight
  post_tasks:
    - name: Check its plan
      ansible.builtin.assert:
        that: __hami_preflight.plan.steps == []

- name: Check that upgrade has nothing to do
  hosts: localhost
  gather_facts: false
  roles:
    - hami.gpu.upgrade_plan
  post_tasks:
    - name: Check its plan
      ansible.builtin.assert:
        that: __hami_preflight.plan.steps == []
