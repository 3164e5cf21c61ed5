- name: Build or unpack the images
  hami.gpu.site_image:
    plan: "{{ __hami_preflight.plan }}"
  register: __hami_image
