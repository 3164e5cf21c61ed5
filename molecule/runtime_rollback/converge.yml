- name: Run site, which must fail on the first node and go no further
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Run it in a process of its own, since its failure ends every play
      ansible.builtin.command: ansible-playbook hami.gpu.site
      changed_when: true
      register: site
      failed_when: site.rc == 0 or 'config.toml is as it was. containerd runs again' not in output
      vars:
        output: "{{ (site.stdout + site.stderr).split() | join(' ') }}"
