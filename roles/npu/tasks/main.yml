- name: Check the Ascend nodes
  hami.gpu.npu_site:
  register: __hami_npu
