# The capability `disabled_tools`.
- name: Disable the tools that the inventory lists
  item: <arguments>
  loop: spread(servers, 'disabled_tools')
