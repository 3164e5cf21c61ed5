- name: Look at the GPU nodes
  hosts: gpu_nodes
  gather_facts: false
  roles:
    - hami.gpu.snapshot

- name: Upgrade to the bad image
  hosts: localhost
  gather_facts: false
  vars:
    hami_image: "{{ lookup('env', 'BAD_IMAGE') }}"
    hami_upgrade_canary: worker-2
  roles:
    - hami.gpu.upgrade_plan
  tasks:
    - name: Try it
      block:
        - name: Replace the release
          ansible.builtin.import_role:
            name: hami.gpu.upgrade
      rescue:
        - name: Keep the message
          ansible.builtin.set_fact:
            failure: "{{ ansible_failed_result.msg }}"

    - name: Check that the canary failed, and that the run went back
      ansible.builtin.assert:
        that:
          - failure is search('The smoke Job failed on worker-2')
          - failure is search('Rolled back to revision 1')

    - name: Check the release
      ansible.builtin.import_tasks: ../shared/tasks/earlier_image.yml
