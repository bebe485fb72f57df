# The capability `policy`. A plugin starts the server itself, so no policy for MCP servers applies if `native` is true.
- name: Refuse to force a server that is blocked
  requires: blocks_server
  refuse: >-
    {{ item.path }} blocks the server "deepseek", so forced would leave no web tool; allow it there, or use preferred
  code: server-blocked
  loop: <layers> if forced and not native else []
  when: <blocks_server>

- name: Report that the server is blocked
  requires: blocks_server
  note: '{{ item.path }} blocks the server "deepseek", so {{ agent }} will not start it'
  code: server-blocked
  loop: <layers> if serving and not forced and not native else []
  when: <blocks_server>

- name: Refuse to force if a policy keeps a built-in tool
  requires: keeps_built_in
  refuse: "{{ item.path }} <reason>, so the built-in web tools would stay enabled; use preferred"
  code: denial-overridden
  loop: policies if forced and not native else []
  when: <keeps_built_in>

- name: Refuse to force a tool that the user has disabled
  requires: denies_tools
  refuse: >-
    <source> disables the server "deepseek" or one of its tools, so forced would leave no web tool;
    enable it, or use preferred
  code: forced-tool-disabled
  when: [forced, <denies_tools>]
