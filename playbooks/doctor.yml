- name: Examine the nodes
  hosts: ~(gpu|npu)_nodes$
  gather_facts: false
  become: true
  roles:
    - hami.gpu.examine

- name: Name what is broken
  hosts: localhost
  gather_facts: false
  roles:
    - hami.gpu.doctor
