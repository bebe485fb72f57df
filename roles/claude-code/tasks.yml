- capabilities: [policy]

- name: Refuse to force a server that another of the same name overrides
  refuse: '{{ files.state.path }} has another server "deepseek" for this project, which overrides .mcp.json; rename it'
  code: server-name-conflict
  when: forced and scope == 'shared' and theirs(files.state, 'projects', project, 'mcpServers', 'deepseek')

- name: Refuse to hide Copilot's servers
  refuse: a new .mcp.json would hide .github/mcp.json from Copilot; rename that file to .mcp.json, which both read
  code: servers-would-be-hidden
  when: scope == 'shared' and servers and files.github_mcp.exists and not files.mcp_json.exists

- capabilities: [mcp_servers]

- name: Deny the built-in tools and the committed competitors for every clone
  item: {file: settings, path: [permissions, deny], value: "{{ item }}"}
  loop: built_in_tools + each(pluck(where(rivals, 'committed'), 'id'), 'mcp__NAME') if scope == 'shared' else []

- name: Deny the built-in tools and all competitors
  item: {file: local_settings, path: [permissions, deny], value: "{{ item }}"}
  loop: built_in_tools + each(pluck(rivals, 'id'), 'mcp__NAME')

- capabilities: [disabled_tools, allow_tools, rules, trust]

- name: Approve the project's servers
  item: {file: local_settings, path: [enabledMcpjsonServers], value: "{{ item.name }}"}
  loop: servers if scope == 'shared' and trust_projects else []

- name: Report the limit of a forced tier outside a repository's root
  note: this is not the root of a git repository, so forced applies only when Claude Code starts in this directory
  code: forced-in-root-only
  when: project and forced and not files.git.exists

- name: Always prompt before a delegated action is approved
  item: {file: local_settings, path: [permissions, ask], value: mcp__deepseek__approve_actions}
  when: delegate

- name: Add a command for each task type
  file: {file: commands, name: "{{ item.key }}.md", template: task.md}
  loop: task_commands if delegate else []

- name: Add /route
  file: {file: commands, name: route.md, template: route.md}
  when: delegate

- name: Add /ds-effort
  file: {file: commands, name: ds-effort.md, template: ds-effort.md}
  when: delegate

- name: Add /ds-approve
  file: {file: commands, name: ds-approve.md, template: ds-approve.md}
  when: delegate
