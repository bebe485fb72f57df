agent: Claude Code
tested: 2.1.361
forced: {search: denies `WebSearch`, fetch: denies `WebFetch`}
dependencies: [common/mcp-json]
variables: [CLAUDE_CONFIG_DIR]
detect: {commands: [claude], paths: ["{{ directory }}"]}

files:
  state:
    syntax: json
    tolerates: [bom]
    private: true
    guard: .lock
    # Claude Code uses the legacy name if that file exists.
    path: ["{{ directory }}/.config.json", "{{ env.CLAUDE_CONFIG_DIR or '~' }}/.claude.json"]
  settings:
    <<: &json {syntax: json, tolerates: [bom]}
    global: &user_settings "{{ directory }}/settings.json"
    shared: .claude/settings.json
    unshared: .claude/settings.local.json
  # Started in a subdirectory, 2.1.358 ignores the project's settings.json but still reads this file.
  local_settings: {<<: *json, local: true, global: *user_settings, project: .claude/settings.local.json}
  user_settings: {<<: *json, path: *user_settings}
  project_settings: {<<: *json, project: .claude/settings.json}
  # Separate files, because a new CLAUDE.md would hide the project's AGENTS.md.
  rules: {syntax: text, folder: true, global: "{{ directory }}/rules", shared: .claude/rules, unshared: .claude/rules}
  commands:
    syntax: text
    folder: true
    global: "{{ directory }}/commands"
    shared: .claude/commands
    unshared: .claude/commands
  memory: {syntax: markdown, global: "{{ directory }}/CLAUDE.md", project: [CLAUDE.md, AGENTS.md]}
  github_mcp: {syntax: text, local: true, shared: .github/mcp.json}
  git: {syntax: text, local: true, project: .git}
policies:
  - {syntax: json, path: "{{ policy_directory }}/managed-settings.json"}
  - {syntax: json, path: "{{ policy_directory }}/managed-settings.d/*.json"}
  - {syntax: json, path: "{{ policy_directory }}/managed-mcp.json"}
servers:
  - {file: state, path: [projects, "{{ project or '*' }}", mcpServers]}
  - {file: [mcp_json, state], path: [mcpServers]}
rules: [memory]

capabilities:
  policy:
    blocks_server: >-
      item.name == 'managed-mcp.json'
      or (get(item.data, 'allowedMcpServers') != none
          and 'deepseek' not in pluck(item.data.allowedMcpServers, 'serverName'))
      or 'deepseek' in pluck(get(item.data, 'deniedMcpServers') or [], 'serverName')
    keeps_built_in:
      when: get(item.data, 'allowManagedPermissionRulesOnly')
      reason: allows only managed permission rules
    denies_tools: >-
      overlap(['mcp__*', 'mcp__deepseek', 'mcp__deepseek__*'] + each(forced_tools, 'mcp__deepseek__NAME'), denied)
      or 'deepseek' in pluck(get(files.user_settings, 'deniedMcpServers') or [], 'serverName')
      or (scope == 'shared' and 'deepseek' in (get(files.local_settings, 'disabledMcpjsonServers') or []))
      or (project and 'deepseek' in (get(files.state, 'projects', project, 'disabledMcpServers') or []))
  mcp_servers:
    file: state
    path: "{{ ['projects', project, 'mcpServers'] if project else ['mcpServers'] }}"
    loop: servers if scope != 'shared' else []  # common/mcp-json registers the shared ones
    types: {http: http}
    fields: {timeout_ms: timeout}
    variable: "${NAME:-}"
    extra: {alwaysLoad: true}  # otherwise the model sees the tools only after searching for them
    disable: tasks
  web_tools: tasks
  disabled_tools: {file: settings, path: [permissions, deny], value: "mcp__{{ item.name }}__{{ item.value }}"}
  allow_tools: {file: local_settings, path: [permissions, allow], value: "mcp__{{ item.name }}"}
  rules: {file: rules, text: "{{ without_imports(item.text) }}"}
  trust:
    file: state
    path: [projects, "{{ project }}", hasTrustDialogAccepted]
    value: true
    is_trusted: get(files.state, 'projects', project, 'hasTrustDialogAccepted')

vars:
  directory: "{{ env.CLAUDE_CONFIG_DIR or '~/.claude' }}"
  policy_directory: >-
    {{ '/Library/Application Support/ClaudeCode' if system == 'darwin'
       else 'C:/Program Files/ClaudeCode' if system == 'windows' else '/etc/claude-code' }}
  built_in_tools: "{{ (['WebSearch'] if search == 'forced' else []) + (['WebFetch'] if fetch == 'forced' else []) }}"
  denied: >-
    {{ (get(files.user_settings, 'permissions', 'deny') or [])
       + (get(files.local_settings, 'permissions', 'deny') or [])
       + (get(files.project_settings, 'permissions', 'deny') or []) }}
  # Only the user's settings apply in every directory, so only the global scope guarantees the approval prompt.
  agent_env:
    DEEPSEEK_APPROVAL_PROMPT: "{{ 'agent' if delegate and scope == 'global' and not policies else none }}"
  task_commands:
    {ds-plan: plan, ds-code: code, ds-review: review, ds-fix: bugfix, ds-debug: debug, ds-tests: tests, ds: ""}
