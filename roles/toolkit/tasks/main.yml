- name: Change a setting of the NVIDIA Container Toolkit
  ansible.builtin.lineinfile:
    path: "{{ __hami_edit.path }}"
    regexp: "^\\s*[\"']?{{ __hami_edit.key }}[\"']?\\s*="
    line: "{{ __hami_edit.key }} = {{ __hami_edit.value | to_json }}"
    # A top-level key must come before the first table.
    insertbefore: BOF
    create: true
    mode: "0644"
  vars:
    __hami_edits: "{{ hostvars.localhost.__hami_preflight.plan.injection[__hami_stage] }}"
    __hami_edit: "{{ __hami_edits[inventory_hostname] }}"
  when: inventory_hostname in __hami_edits
