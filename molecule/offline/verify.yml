- name: Verify that every image came from the bundle
  hosts: localhost
  gather_facts: false
  tasks:
    - name: List the images of our pods
      ansible.builtin.command: kubectl get pods --namespace hami-system --output jsonpath={..containers[*].image}
      changed_when: false
      register: images

    - name: Check them against the bundle's own list
      vars:
        bundled: "{{ (lookup('pipe', 'tar -xOf ' ~ hami_bundle ~ ' bundle.json') | from_json).images }}"
      ansible.builtin.assert:
        that:
          - images.stdout.split() | unique | map('split', ':') | map('last') | sort == bundled | map(attribute='tag') | sort
          - images.stdout.split() | reject('match', 'localhost/') | list == []
