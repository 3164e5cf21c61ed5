- name: Upgrade an Ascend node's driver through a stand-in operator, on a cluster with no GPU sharing
  hosts: localhost
  gather_facts: false
  vars:
    operator: "{{ ansible_playbook_python }} -P {{ playbook_dir }}/../../tests/support/npu_operator.py"
    inventory: "{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/ascend.ini"
    flags: [-i, "{{ inventory }}"]
  tasks:
    - name: Make worker-2 the only accelerator node
      ansible.builtin.copy:
        content: "{{ lookup('file', lab) | regex_replace('(?m)^worker-1.*', '') | replace('gpu_nodes', 'npu_nodes') }}"
        dest: "{{ inventory }}"
        mode: "0644"
      vars:
        lab: "{{ lookup('env', 'ANSIBLE_INVENTORY') }}"

    - name: Install the stand-in
      ansible.builtin.command: "{{ operator }} install worker-2"
      changed_when: true

    - name: Run site
      ansible.builtin.command: ansible-playbook hami.gpu.site -i {{ inventory }}
      changed_when: true

    - name: Start a tenant
      ansible.builtin.import_tasks: ../shared/tasks/tenant.yml
      vars:
        limits: {huawei.com/Ascend910: 1}

    - name: Start the stand-in  # noqa: no-changed-when
      ansible.builtin.command: "{{ operator }} serve worker-2"
      async: 600
      poll: 0
      register: serving

    - name: Run
      ansible.builtin.import_tasks: ../shared/tasks/rollout.yml
      vars:
        asked: {hami_rollout_change: npu_operator, hami_rollout_name: hdk-25.5}

    - name: Check that the node is back, with its labels and no approval
      ansible.builtin.assert:
        that:
          - run.rc == 0
          - said is search('default/model-\S+ FITS NOWHERE ELSE')
          - said is search('worker-2 done .* smoke Job passed')
          - "'approve-reboot' not in listing.stdout"
          - cordoned == []
          - nodes['worker-2'].metadata.labels.workerselector == 'dls-worker-node'
          - nodes['control-plane'].metadata.labels.masterselector == 'dls-master-node'
        fail_msg: "{{ run.stdout_lines + run.stderr_lines }}"

    - name: Check that the stand-in saw a drained node
      ansible.builtin.async_status:
        jid: "{{ serving.ansible_job_id }}"
      register: served
      until: served.finished
      retries: 60
      delay: 1
