- name: Load the images onto the node
  vars:
    __hami_images: >-
      {{ hostvars.localhost.__hami_preflight.plan.images.values() | selectattr('load_onto', 'contains', inventory_hostname) }}
  block:
    - name: Copy the archives
      ansible.builtin.copy:
        src: "{{ hostvars.localhost.__hami_image.archives }}/{{ item.name }}.tar"
        dest: /var/lib/hami/images/
        mode: "0600"
        directory_mode: "0700"
      diff: false
      when: not ansible_check_mode
      loop: "{{ __hami_images }}"
      loop_control:
        label: "{{ item.name }}"

    - name: Import and pin the images
      hami.gpu.image_import:
        archive: /var/lib/hami/images/{{ item.name }}.tar
        reference: "{{ item.reference }}"
        keep: "{{ item.replaces }}"
      loop: "{{ __hami_images }}"
      loop_control:
        label: "{{ item.name }}"
