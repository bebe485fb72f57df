# The capability `allow_tools`.
- name: Allow the tools to run without a prompt
  item: <arguments>
  loop: where(servers, 'allow_tools')
