- name: Wait for the Deployment's pod
  ansible.builtin.command: kubectl get pods -l app=model --field-selector status.phase=Running -o jsonpath={.items[*].spec.nodeName}
  changed_when: false
  register: tenant
  until: tenant.stdout.split() | length == 1
  retries: 120
  delay: 1
