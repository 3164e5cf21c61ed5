- name: Bundle GPU sharing for a site with no network
  hosts: localhost
  gather_facts: false
  roles:
    - hami.gpu.bundle
