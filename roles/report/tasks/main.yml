- name: Write the report
  hami.gpu.write_report:
