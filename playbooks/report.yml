- name: Examine the nodes
  hosts: ~(gpu|npu)_nodes$
  gather_facts: false
  become: true
  roles:
    - hami.gpu.examine

- name: Show where the GPUs went
  hosts: localhost
  gather_facts: false
  roles:
    - hami.gpu.report
