- name: Start a Deployment that holds a card
  ansible.builtin.command: kubectl apply -f -
  args:
    stdin: "{{ lookup('template', 'tenant.yaml.j2') }}"
  changed_when: true

- name: Find its node
  ansible.builtin.import_tasks: tenant_node.yml
