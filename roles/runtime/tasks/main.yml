- name: Configure the container runtime
  vars:
    __hami_changes: "{{ hostvars.localhost.__hami_preflight.plan.runtime }}"
    __hami_change: "{{ __hami_changes[inventory_hostname] }}"
  when: inventory_hostname in __hami_changes
  block:
    - name: Install the NVIDIA Container Toolkit
      ansible.builtin.include_tasks: install_{{ __hami_change.packages.manager }}.yml
      when: __hami_change.packages is not none

    - name: Have NVIDIA's runtime hand containers to the one that CRI-O uses
      hami.gpu.toolkit_setting:
        first_runtime: "{{ __hami_change.low_level }}"
      when: __hami_change.low_level != ""

    - name: Change the runtime's configuration and restart it
      hami.gpu.runtime_change:
        change: "{{ __hami_change }}"
      when: __hami_change.goals != [] and not __hami_change.is_server

    # The loop gives each a task of its own, so that a failure stops the play before the next server.
    - name: Take the servers one at a time
      ansible.builtin.include_tasks: server.yml
      loop: ["{{ inventory_hostname }}"]
      when: __hami_change.goals != [] and __hami_change.is_server
