agent: OpenCode
tested: 2.2.5
forced:
  search: the plugin replaces `websearch`; over MCP it is denied, which a project's own rules can override
  fetch: the plugin replaces `webfetch` and blocks `fetch()` in scripts; over MCP it is denied, likewise
dependencies: [common/bridge]
variables: [OPENCODE_CONFIG_DIR, ProgramData]
detect: {commands: [opencode], paths: ["{{ directory }}"]}

files:
  # OpenCode loads all of these and the first takes precedence, so the first that exists is edited.
  config:
    <<: &jsonc {syntax: json, tolerates: [comments, trailing-commas, bom]}
    global: ["{{ directory }}/opencode.jsonc", "{{ directory }}/opencode.json"]
    project: [.opencode/opencode.jsonc, .opencode/opencode.json, opencode.jsonc, opencode.json]
  inner_jsonc: {<<: *jsonc, project: .opencode/opencode.jsonc}
  inner_json: {<<: *jsonc, project: .opencode/opencode.json}
  project_jsonc: {<<: *jsonc, project: opencode.jsonc}
  project_json: {<<: *jsonc, project: opencode.json}
  user_jsonc: {<<: *jsonc, path: "{{ directory }}/opencode.jsonc"}
  user_json: {<<: *jsonc, path: "{{ directory }}/opencode.json"}
  # In a directory, because only such a plugin can take options, and because 1.x ignores it.
  plugin:
    syntax: text
    global: "{{ directory }}/plugins/dswr/index.js"
    shared: .opencode/plugins/dswr/index.js
    unshared: .opencode/plugins/dswr.local/index.js
  # A separate file, because in 1.x a new AGENTS.md would hide CLAUDE.md.
  rules:
    syntax: text
    global: "{{ directory }}/dswr-rules.md"
    shared: .opencode/dswr-rules.md
    unshared: .opencode/dswr-rules.local.md
  agents_md: {syntax: markdown, global: "{{ directory }}/AGENTS.md", project: AGENTS.md}
policies:
  - {syntax: json, path: "{{ policy_directory }}/opencode.json"}
  - {syntax: json, path: "{{ policy_directory }}/opencode.jsonc"}
servers:
  - {file: inner_jsonc, path: [mcp, servers]}
  - {file: inner_jsonc, path: [mcp]}
  - {file: inner_json, path: [mcp, servers]}
  - {file: inner_json, path: [mcp]}
  - {file: project_jsonc, path: [mcp, servers]}
  - {file: project_jsonc, path: [mcp]}
  - {file: project_json, path: [mcp, servers]}
  - {file: project_json, path: [mcp]}
  - {file: user_jsonc, path: [mcp, servers]}
  - {file: user_jsonc, path: [mcp]}
  - {file: user_json, path: [mcp, servers]}
  - {file: user_json, path: [mcp]}
rules: [agents_md]
expands: '\{(env|file):'

capabilities:
  policy:
    blocks_server: >-
      deny_server in (get(item.data, 'policies') or [])
      or (deny_all_servers in (get(item.data, 'policies') or []) and allow_server not in item.data.policies)
      or get(item.data, 'mcp', 'deepseek', 'enabled') == false
      or get(item.data, 'mcp', 'servers', 'deepseek', 'disabled')
    keeps_built_in:
      reason: has permission rules that override the denial, which only the MCP integration needs
      when: >-
        get(item.data, 'permission') in ['allow', 'ask']
        or (get(item.data, 'permission') or {}) | items
           | selectattr(0, 'in', built_in_tools + ['*']) | rejectattr(1, '==', 'deny') | list
        or (get(item.data, 'permissions') or [])
           | selectattr('action', 'in', built_in_tools + ['*']) | rejectattr('effect', '==', 'deny') | list
  mcp_servers:
    file: config
    # 2.x also reads the layout of 1.x, but an entry of the same name in its own layout takes precedence.
    path: "{{ ['mcp', 'servers'] if get(files.config, 'mcp', 'servers', item.name) else ['mcp'] }}"
    loop: where(servers, 'part') if native else servers  # the plugin starts dswr's server
    types: {stdio: local, http: remote}
    # Servers inherit the environment.
    fields: {argv: command, env: environment, env_vars: true, timeout: true, disabled_tools: true}
    variable: "{env:NAME}"
    extra:
      oauth: "{{ false if item.bearer_token_env else none }}"
      timeout: "{{ milliseconds(item.timeout) }}"
      codemode: false  # otherwise only scripts can call the tools
    disable: tasks
  web_tools: tasks
  rules: tasks

vars:
  directory: "{{ env.OPENCODE_CONFIG_DIR or (env.XDG_CONFIG_HOME or '~/.config') + '/opencode' }}"
  policy_directory: >-
    {{ '/Library/Application Support/opencode' if system == 'darwin'
       else (env.ProgramData or 'C:/ProgramData') + '/opencode' if system == 'windows' else '/etc/opencode' }}
  release: "{{ version or package_version('opencode', ['@opencode/', 'opencode-']) }}"
  is_too_old: >-
    {{ starts_with(release + '.', '1.') or starts_with(release + '.', 'v1.') or starts_with(release, '0.') }}
  # A machine with an unknown version keeps a committed plugin. Otherwise two machines would revert each other.
  has_committed_plugin: "{{ scope == 'shared' and files.plugin.exists and not version }}"
  native: "{{ serving and integration == 'native' and (has_committed_plugin or (release != '' and not is_too_old)) }}"
  built_in_tools: >-
    {{ [] if native else (['websearch'] if search == 'forced' else []) + (['webfetch'] if fetch == 'forced' else []) }}
  # The last matching rule applies, and the `permissions` list of 2.x comes after the `permission` mapping.
  rule_list: "{{ get(files.config, 'permissions') }}"
  rule_map: "{{ get(files.config, 'permission') }}"
  rules_path: >-
    {{ '.opencode/dswr-rules.md' if scope == 'shared' else '.opencode/dswr-rules.local.md' if project
       else files.rules.path }}
  deny_all_servers: {action: mcp.use, resource: "*", effect: deny}
  deny_server: {action: mcp.use, resource: deepseek, effect: deny}
  allow_server: {action: mcp.use, resource: deepseek, effect: allow}
