# The capability `web_tools`: a forced tier disables the built-in tool and the competitors, or is refused.
- name: Refuse to force a tool that has no switch
  requires: unsupported_tools
  refuse: "{{ agent }} has no switch for its built-in {{ item }}; set {{ item }} to preferred"
  code: web-tool-switch-missing
  loop: <unsupported_tools>
  when: (search if item == 'search' else fetch) == 'forced'

- name: Refuse to force only one tool if both have the same switch
  requires: has_one_switch
  refuse: >-
    {{ agent }} has one switch for search and fetch;
    force both, or set {{ 'search' if search == 'forced' else 'fetch' }} to preferred
  code: web-tool-switch-missing
  when: forced and search != fetch

- name: Refuse to force a tool that the user has listed as disabled, with any prefix
  requires: tool_lists
  refuse: >-
    {{ agent }}'s configuration disables {{ item }}, so forced would leave no web tool; enable it, or use preferred
  code: forced-tool-disabled
  loop: forced_tools
  when: item in to_json(<tool_lists>)

- name: Refuse to force a server that the user has listed as disabled
  requires: server_lists
  refuse: >-
    {{ agent }}'s configuration disables the server "deepseek", so forced would leave no web tool;
    enable it, or use preferred
  code: server-blocked
  when: forced and to_json('deepseek') in to_json(<server_lists>)

- name: Disable both built-in tools
  requires: has_one_switch
  key: {file: <file>, path: <path>, value: <value>}
  when: forced

- name: List the built-in tools as disabled
  requires: has_tool_list
  item: {file: <file>, path: <path>, value: "{{ item }}"}
  loop: (<search> if search == 'forced' else []) + (<fetch> if fetch == 'forced' else [])

- name: Refuse a competitor if the agent cannot disable servers
  requires: has_no_server_switch
  refuse: the server "{{ item.name }}" is web-capable, and {{ agent }} has no switch for a server; {{ removal_remedy }}
  code: competitor-switch-missing
  loop: rivals

- name: Refuse a competitor in a file that the capability does not write
  requires: server_files
  refuse: the server "{{ item.name }}" is web-capable, and is in a file that dswr only reads; {{ removal_remedy }}
  code: competitor-switch-missing
  loop: rivals
  when: item.enabled and item.file not in <server_files>

# A committed file must not name a server of one user: Codex 0.177.4 exits on a switch for a server that no layer
# defines, and Pi 1.11.0 reports one.
- name: Refuse a competitor of the user's in a project
  requires: user_file
  refuse: the user's server "{{ item.name }}" {{ user_competitor_reason }}
  code: competitor-in-user-config
  loop: rivals if project and not forced_globally else []
  when:
    - item.file == <user_file>
    - not (<project_replaces_user> and item.name in pluck(where(rivals, 'committed'), 'name'))
    - <is_enabled>

- name: Disable each competitor in its entry
  requires: disable_key
  key: {file: <server_file>, path: "{{ item.path + [item.name, <disable_key>] }}", value: <disable_value>}
  loop: rivals
  when:
    - &is_in_scope_file item.file == <server_files>[0] if project else item.file in <server_files>
    - item.enabled or not (item.committed and scope == 'unshared')

- name: List each competitor as disabled
  requires: exclude
  item: {file: <server_file>, path: <exclude>, value: "{{ item.name }}"}
  loop: rivals
  when: *is_in_scope_file
