agent: Cursor
forced:
  search: "refused: there is no documented switch"
  fetch: "unproven, and for the CLI only: denies `WebFetch(*)`"
variables: [CURSOR_CONFIG_DIR, XDG_CONFIG_HOME]
detect: {commands: [cursor-agent, cursor], paths: [~/.cursor, "{{ cli_directory }}"]}

files:
  mcp: {syntax: json, global: ~/.cursor/mcp.json, project: .cursor/mcp.json}
  # The CLI renames a file that lacks one of the seed's keys.
  user_cli: {syntax: json, path: "{{ cli_directory }}/cli-config.json", seed_file: cli-config.json}
  project_cli: {syntax: json, project: .cursor/cli.json, seed_file: cli.json}
  rules: {syntax: text, folder: true, global: ~/.cursor/rules, shared: .cursor/rules, unshared: .cursor/rules}
  agents_md: {syntax: markdown, project: AGENTS.md}
policies: [{syntax: json, path: "{{ policy_directory }}/hooks.json"}]
rules: [agents_md]

capabilities:
  policy:
    file: "{{ cli }}"
    denies_tools: overlap(['Mcp(deepseek:*)', 'Mcp(deepseek:deepseek_fetch)', 'Mcp(*:*)'], denied)
  mcp_servers:
    file: mcp
    path: [mcpServers]
    types: {stdio: stdio}
    variable: "${env:NAME}"
    unsupported:
      timeout: it documents none
      disabled_tools: only its CLI can deny a tool, so the editor would still offer it
    disable: tasks
  web_tools: {file: "{{ cli }}", path: [permissions, deny], fetch: WebFetch(*)}
  allow_tools: {file: "{{ cli }}", path: [permissions, allow], value: "Mcp({{ item.name }}:*)"}
  rules: {file: rules, extension: .mdc, text: "---\nalwaysApply: true\n---\n{{ without_imports(item.text) }}"}
  trust: manual

vars:
  cli_directory: >-
    {{ env.CURSOR_CONFIG_DIR
       or (env.XDG_CONFIG_HOME + '/cursor' if env.XDG_CONFIG_HOME and system == 'linux' else '~/.cursor') }}
  policy_directory: >-
    {{ '/Library/Application Support/Cursor' if system == 'darwin'
       else 'C:/ProgramData/Cursor' if system == 'windows' else '/etc/cursor' }}
  cli: "{{ 'project_cli' if project else 'user_cli' }}"
  writes_list: {allow: "{{ allow_tools and serving }}", deny: "{{ fetch == 'forced' }}"}
  # If this is false, the file is absent or holds only dswr's values, and the seed gives it both lists.
  project_has_lists: >-
    {{ theirs(files.project_cli, 'permissions', 'allow') or theirs(files.project_cli, 'permissions', 'deny') }}
  denied: "{{ theirs(files[cli], 'permissions', 'deny') or [] }}"
