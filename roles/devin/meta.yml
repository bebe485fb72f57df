agent: Devin
forced:
  search: "unproven: disables `web_search`, or in a project denies it"
  fetch: "unproven: disables `webfetch`, or in a project denies `Fetch` of every URL"
variables: [XDG_CONFIG_HOME, APPDATA]
detect: {commands: [devin], paths: ["{{ directory }}"]}

files:
  mcp:
    <<: &json {syntax: json, tolerates: [comments]}
    global: "{{ directory }}/mcp_config.json"
    shared: .devin/mcp_config.json
    unshared: .devin/mcp_config.local.json
  config:
    {<<: *json, global: "{{ directory }}/config.json", shared: .devin/config.json, unshared: .devin/config.local.json}
  local_config: {<<: *json, local: true, global: "{{ directory }}/config.json", project: .devin/config.local.json}
  agents_md: {syntax: markdown, global: "{{ directory }}/AGENTS.md", project: AGENTS.md}
  # For projects, where a new AGENTS.md would hide CLAUDE.md from other agents.
  rules: {syntax: text, folder: true, shared: .devin/rules, unshared: .devin/rules}
  # These are only read, for competitors: Devin's other layers, and the files that it imports from other agents.
  user_mcp:
    <<: &lenient {syntax: json, tolerates: [comments, trailing-commas, bom]}
    path: "{{ directory }}/mcp_config.json"
  user_config: {<<: *lenient, path: "{{ directory }}/config.json"}
  local_mcp: {<<: *lenient, local: true, project: .devin/mcp_config.local.json}
  project_mcp: {<<: *lenient, project: .devin/mcp_config.json}
  project_config: {<<: *lenient, project: .devin/config.json}  # has servers until Devin starts and moves them
  claude_project: {<<: *lenient, project: .mcp.json}
  claude_project_settings: {<<: *lenient, project: .claude/settings.json}
  claude_local_settings: {<<: *lenient, local: true, project: .claude/settings.local.json}
  claude_user: {<<: *lenient, path: ~/.claude.json}
  claude_user_settings: {<<: *lenient, path: ~/.claude/settings.json}
  cursor_project: {<<: *lenient, project: .cursor/mcp.json}
  cursor_user: {<<: *lenient, path: ~/.cursor/mcp.json}
  windsurf: {<<: *lenient, path: ~/.codeium/windsurf/mcp_config.json}
  opencode_project: {<<: *lenient, project: [opencode.jsonc, opencode.json]}
  opencode_user:
    {<<: *lenient, path: ["{{ config_home }}/opencode/opencode.jsonc", "{{ config_home }}/opencode/opencode.json"]}
  vscode_project: {<<: *lenient, project: .vscode/mcp.json}
  zed_project: {<<: *lenient, project: .zed/settings.json}
  zed_user:
    {<<: *lenient, path: "{{ app_data + '/Zed' if system == 'windows' else config_home + '/zed' }}/settings.json"}
servers:
  - {file: [local_mcp, project_mcp, project_config, user_mcp, user_config], path: [mcpServers]}
  - {borrowed: true, file: [claude_project, claude_project_settings, claude_local_settings], path: [mcpServers]}
  - {borrowed: true, file: claude_user, path: [projects, "{{ project or '*' }}", mcpServers]}
  - {borrowed: true, file: [claude_user, claude_user_settings], path: [mcpServers]}
  - {borrowed: true, file: [cursor_project, cursor_user, windsurf], path: [mcpServers]}
  - {borrowed: true, file: opencode_project, path: [mcp]}
  - {borrowed: true, file: opencode_project, path: [mcp, servers]}
  - {borrowed: true, file: opencode_user, path: [mcp]}
  - {borrowed: true, file: opencode_user, path: [mcp, servers]}
  - {borrowed: true, file: vscode_project, path: [servers]}
  - {borrowed: true, file: [zed_project, zed_user], path: [context_servers]}
rules: [agents_md]

capabilities:
  policy:
    denies_tools: >-
      get(files.mcp, 'mcpServers', 'deepseek', 'disabled')
      or overlap(['mcp__deepseek__*', 'mcp__*'] + each(forced_tools, 'mcp__deepseek__NAME'), denied)
  mcp_servers:
    file: mcp
    path: [mcpServers]
    variable: "${env:NAME}"
    unsupported: {bearer_token_env: it documents no way to name a variable in a header, timeout: it documents none}
    disable: tasks
  web_tools:  # a project cannot remove a built-in tool, only deny it
    file: config
    path: "{{ ['permissions', 'deny'] if project else ['disabled_tools'] }}"
    search: web_search
    fetch: "{{ ['Fetch(https://*)', 'Fetch(http://*)'] if project else ['webfetch'] }}"
  disabled_tools: {file: config, path: [permissions, deny], value: "mcp__{{ item.name }}__{{ item.value }}"}
  allow_tools: {file: local_config, path: [permissions, allow], value: "mcp__{{ item.name }}__*"}
  rules: {file: rules, text: "---\ntrigger: always_on\n---\n{{ item.text }}", loop: "rules if project else []"}
  trust: manual

vars:
  config_home: "{{ env.XDG_CONFIG_HOME or '~/.config' }}"
  app_data: "{{ env.APPDATA or '~/AppData/Roaming' }}"
  directory: "{{ (app_data if system == 'windows' else config_home) + '/devin' }}"
  denied: >-
    {{ (theirs(files.config, 'permissions', 'deny') or []) + (theirs(files.user_config, 'permissions', 'deny') or []) }}
