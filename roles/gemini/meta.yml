agent: Gemini CLI
tested: 0.72.0
forced: {search: excludes `google_web_search`, fetch: excludes `web_fetch`}
variables: [GEMINI_CLI_HOME, GEMINI_CLI_SYSTEM_SETTINGS_PATH, GEMINI_CLI_TRUSTED_FOLDERS_PATH]
detect: {commands: [gemini], paths: ["{{ directory }}"]}

files:
  settings:
    {syntax: json, tolerates: [comments], global: "{{ directory }}/settings.json", project: .gemini/settings.json}
  enablement: {syntax: json, path: "{{ directory }}/mcp-server-enablement.json"}
  trusted:
    syntax: json
    tolerates: [comments]
    private: true
    guard: .lock
    project: "{{ env.GEMINI_CLI_TRUSTED_FOLDERS_PATH or directory + '/trustedFolders.json' }}"
  memory: {syntax: markdown, global: "{{ directory }}/GEMINI.md", project: GEMINI.md}
policies:
  - {syntax: json, path: "{{ env.GEMINI_CLI_SYSTEM_SETTINGS_PATH or policy_directory + '/settings.json' }}"}
  - {syntax: toml, path: "{{ policy_directory }}/policies/*.toml"}
expands: '\$[A-Za-z_{]'
withholds: TOKEN|SECRET|PASSWORD|PASSWD|KEY|AUTH|CREDENTIAL|CREDS|PRIVATE|CERT
inherits: >-
  {{ project_allowed if project_allowed != none
     else get(files.user_settings, 'security', 'environmentVariableRedaction', 'allowed') }}

capabilities:
  policy:
    layers: settings_layers
    blocks_server: >-
      'deepseek' in (get(item, 'data', 'mcp', 'excluded') or [])
      or 'deepseek' not in (get(item, 'data', 'mcp', 'allowed') or ['deepseek'])
    file: enablement
    denies_tools: get(files.enablement, 'deepseek', 'enabled') == false
  mcp_servers:
    file: settings
    path: [mcpServers]
    types: {http: http}
    # `gemini mcp add` (0.72.0) saves $NAME and ${NAME} expanded, but not ${NAME-}. `env` gets no reference at all.
    fields: {env_vars: true, timeout_ms: timeout, disabled_tools: excludeTools}
    variable: "${NAME-}"
    extra: {trust: "{{ true if item.allow_tools else none }}"}
    exclude: [mcp, excluded]
  # The successor of tools.exclude is a policy file, which 0.72.0 ignores in a project.
  web_tools: {file: settings, path: [tools, exclude], search: google_web_search, fetch: web_fetch}
  rules: {file: memory, text: "{{ without_imports(item.text) }}"}
  trust:
    file: trusted
    path: ["{{ project }}"]
    value: TRUST_FOLDER
    when: scope == 'shared' or not trust_projects  # an unshared scope never writes trust
    is_trusted: >-
      get(files.user_settings, 'security', 'folderTrust', 'enabled') == false
      or nearest(trust, project) in ['TRUST_FOLDER', 'TRUST_PARENT']
      or (not nearest(trust, project) and trust and 'TRUST_PARENT' in to_json(trust) and sibling_trusts_parent)

vars:
  directory: "{{ (env.GEMINI_CLI_HOME or '~') + '/.gemini' }}"
  policy_directory: >-
    {{ '/Library/Application Support/GeminiCli' if system == 'darwin'
       else 'C:/ProgramData/gemini-cli' if system == 'windows' else '/etc/gemini-cli' }}
  key_variables: "{{ [] if api_key_env else ['DEEPSEEK_API_KEY'] }}"
  # A project's list replaces the user's.
  project_allowed: "{{ get(files.project_settings, 'security', 'environmentVariableRedaction', 'allowed') }}"
  settings_layers:
    - {path: "{{ files.user_settings.path }}", data: "{{ get(files.user_settings) }}"}
    - {path: "{{ files.project_settings.path }}", data: "{{ get(files.project_settings) }}"}
  trust: "{{ get(files.trusted) }}"
  sibling_trusts_parent: >-
    {% for path, level in trust.items() if level == 'TRUST_PARENT'
    %}{{ nearest([path.replace('\\', '/').rpartition('/')[0]], project) or '' }}{% endfor %}
