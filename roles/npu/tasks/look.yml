- name: Look for the NPUs' CDI specification
  ansible.builtin.find:
    # One level above the cdi folders, which need not exist.
    paths: [/etc, /run]
    recurse: true
    depth: 2
    patterns: ["*.json", "*.yaml"]
    contains: '(?is)(?=.*cdiVersion).*kind\W+[\w.]*(ascend|huawei)'
    read_whole_file: true
  register: __hami_cdi
