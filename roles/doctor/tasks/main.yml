- name: Diagnose
  hami.gpu.diagnose:
  register: __hami_doctor
