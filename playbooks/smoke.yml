- name: Prove GPU sharing
  hosts: localhost
  gather_facts: false
  roles:
    - hami.gpu.smoke
