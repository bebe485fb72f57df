agent: Copilot CLI
tested: 1.0.102
forced:
  search: "unproven: a hook denies `web_search`, which exists only after a login"
  fetch: a hook denies `web_fetch`, unless a trusted project disables hooks
dependencies: [common/mcp-json]
variables: [COPILOT_HOME, ProgramFiles]
detect: {commands: [copilot], paths: ["{{ directory }}"]}

files:
  # 1.0.102 is lenient with the user's files, but ignores a project's file that is not strict JSON, even for a BOM.
  mcp:
    <<: &lenient {syntax: json, tolerates: [comments, trailing-commas, bom]}
    global: "{{ directory }}/mcp-config.json"
  user_mcp: {<<: *lenient, path: "{{ directory }}/mcp-config.json"}
  # Any .mcp.json hides .github/mcp.json, so the entries go into the latter if only it exists.
  mcp_json: {syntax: json, project: [.mcp.json, .github/mcp.json, .mcp.json]}
  user_settings: {<<: *lenient, path: "{{ directory }}/settings.json"}
  project_settings: {syntax: json, project: .github/copilot/settings.json}
  local_settings: {syntax: json, local: true, project: .github/copilot/settings.local.json}
  claude_settings: {<<: *lenient, project: .claude/settings.json}
  claude_local_settings: {<<: *lenient, local: true, project: .claude/settings.local.json}
  state: {<<: *lenient, private: true, project: "{{ directory }}/config.json"}
  hooks: {syntax: json, global: "{{ directory }}/hooks/dswr.json", shared: .github/hooks/dswr.json}
  rules:
    syntax: text
    folder: true
    global: "{{ directory }}/instructions"
    shared: .github/instructions
    unshared: .github/instructions
  instructions:
    syntax: markdown
    global: "{{ directory }}/copilot-instructions.md"
    project: [.github/copilot-instructions.md, AGENTS.md]
policies: [{syntax: json, path: "{{ policy_directory }}/managed-settings.json"}]
servers: [{file: [mcp_json, user_mcp], path: [mcpServers]}]
rules: [instructions]
expands: '\$[A-Za-z_{]'

capabilities:
  policy:
    layers: user_layers + project_layers if forced else user_layers
    blocks_server: >-
      'deepseek' in (get(item, 'data', 'disabledMcpServers') or [])
      or 'deepseek' in pluck(get(item, 'data', 'deniedMcpServers') or [], 'serverName')
      or (get(item, 'data', 'allowedMcpServers') != none
          and 'deepseek' not in pluck(item.data.allowedMcpServers, 'serverName'))
  mcp_servers:
    file: mcp
    path: [mcpServers]
    loop: servers if scope != 'shared' else []  # common/mcp-json registers the shared ones
    types: {http: http}
    fields: {env_vars: true, timeout_ms: timeout, disabled_tools: excludeTools}  # servers inherit the environment
    variable: "${NAME:-}"
    disable: tasks
  web_tools: tasks
  rules: {file: rules, extension: .instructions.md, text: "---\napplyTo: \"**\"\n---\n{{ item.text }}"}
  trust:
    file: state
    path: [trustedFolders]
    when: scope == 'shared'
    is_trusted: not servers or nearest(get(files.state, 'trustedFolders'), project)  # rules need no trust

vars:
  directory: "{{ env.COPILOT_HOME or '~/.copilot' }}"
  policy_directory: >-
    {{ '/Library/Application Support/GitHubCopilot' if system == 'darwin'
       else (env.ProgramFiles or 'C:/Program Files') + '/GitHubCopilot' if system == 'windows'
       else '/etc/github-copilot' }}
  user_layers:
    - {path: "{{ files.user_settings.path }}", data: "{{ get(files.user_settings) }}"}
  project_layers:
    - {path: "{{ files.project_settings.path }}", data: "{{ get(files.project_settings) }}"}
    - {path: "{{ files.local_settings.path }}", data: "{{ get(files.local_settings) }}"}
  # Copilot also applies disableAllHooks from these files.
  claude_layers:
    - {path: "{{ files.claude_settings.path }}", data: "{{ get(files.claude_settings) }}"}
    - {path: "{{ files.claude_local_settings.path }}", data: "{{ get(files.claude_local_settings) }}"}
  denials:
    - {matcher: "web_search|github-mcp-server-web_search", tool: deepseek_web_search}
    - {matcher: web_fetch, tool: deepseek_fetch}
  # Read-only tools run without a prompt anyway.
  allows_delegation: "{{ allow_tools and delegate }}"
