- capabilities: [policy, mcp_servers, web_tools]

- name: Refuse to hide the user's permissions, which a project's list is reported to replace
  refuse: >-
    a new {{ item.key }} list in {{ files.project_cli.path }} would hide the one in {{ files.user_cli.path }};
    copy that one into the project, or use forced and dswr_allow_tools only in the global scope
  code: permissions-would-be-hidden
  loop: writes_list if project and (writes_list.allow or writes_list.deny) else []
  when:
    - theirs(files.user_cli, 'permissions', item.key) or (item.key == 'deny' and global_tiers.fetch and not forced)
    - not project_has_lists or (item.value and get(files.project_cli, 'permissions', item.key) == none)

- name: Refuse a competitor of the user's in a project
  refuse: >-
    the user's server "{{ item.name }}" is web-capable, and a project cannot disable it; force only the global scope,
    list it under `exempt` in dswr_competitors, or use preferred
  code: competitor-in-user-config
  loop: rivals if project else []
  when: not item.committed and 'Mcp(' + item.name + ':*)' not in denied

- name: Deny the competitors
  item: {file: "{{ cli }}", path: [permissions, deny], value: "Mcp({{ item.name }}:*)"}
  loop: where(rivals, 'committed') if project else rivals

- name: Report that a forced fetch is unproven
  note: "forced fetch is unproven, and applies only to Cursor's CLI: the editor keeps its fetch and the competitors"
  code: forced-unproven
  when: forced

- name: Report that a project can replace the denial
  note: a project's own deny list replaces the one that enforces the forced fetch
  code: forced-conditional
  when: forced and not project

- name: Report that global rules are unproven
  note: Cursor's CLI may read ~/.cursor/rules only in projects under the home directory
  code: rules-unproven
  when: rules and not project
