- name: List the nodes
  ansible.builtin.command: kubectl get nodes -o json
  changed_when: false
  register: listing

- name: Keep them by name
  ansible.builtin.set_fact:
    nodes: "{{ dict(found | map(attribute='metadata.name') | zip(found)) }}"
    cordoned: "{{ found | selectattr('spec.unschedulable', 'defined') | map(attribute='metadata.name') }}"
  vars:
    found: "{{ (listing.stdout | from_json)['items'] }}"
