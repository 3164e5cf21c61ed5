- name: Verify
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Go back again
      hami.gpu.upgrade_back:
      register: again

    - name: Check that it went no further
      ansible.builtin.assert:
        that: again is not changed

    - name: Check the release
      ansible.builtin.import_tasks: ../shared/tasks/earlier_image.yml
