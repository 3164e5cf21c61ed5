- name: Load the image onto the node
  when: inventory_hostname in __hami_image_plan.load_onto
  vars:
    __hami_image_plan: "{{ hostvars.localhost.__hami_preflight.plan.image }}"
  block:
    - name: Copy the archive
      ansible.builtin.copy:
        src: "{{ hostvars.localhost.__hami_image.archive }}"
        dest: /var/lib/hami/images/
        mode: "0600"
        directory_mode: "0700"
      diff: false
      when: not ansible_check_mode

    - name: Import and pin the image
      hami.gpu.image_import:
        archive: /var/lib/hami/images/hami-gpu.tar
        reference: "{{ __hami_image_plan.reference }}"
