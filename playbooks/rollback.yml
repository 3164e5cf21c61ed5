- name: Go back to the previous version
  hosts: localhost
  gather_facts: false
  roles:
    - hami.gpu.rollback
