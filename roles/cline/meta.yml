agent: Cline
tested: 3.0.76
forced:
  search: sets `tools.web_search.enabled` to false; global scope only
  fetch: disables `fetch_web_content`; global scope only
variables: [CLINE_DIR, CLINE_DATA_DIR, CLINE_MCP_SETTINGS_PATH, CLINE_GLOBAL_SETTINGS_PATH]
detect: {commands: [cline], paths: ["{{ directory }}", "{{ data_directory }}"]}

files:
  mcp:
    syntax: json
    global: "{{ env.CLINE_MCP_SETTINGS_PATH or data_directory + '/settings/cline_mcp_settings.json' }}"
  settings:
    syntax: json
    global: "{{ env.CLINE_GLOBAL_SETTINGS_PATH or data_directory + '/settings/global-settings.json' }}"
  rules: {syntax: text, folder: true, global: "{{ directory }}/rules", shared: .cline/rules, unshared: .cline/rules}
  agents_md: {syntax: markdown, global: ~/.agents/AGENTS.md}
rules: [agents_md]

capabilities:
  policy:
    file: settings
    denies_tools: overlap(each(forced_tools, 'deepseek__NAME'), theirs(files.settings, 'disabledTools') or [])
  mcp_servers:
    file: mcp
    path: [mcpServers]
    types: {http: streamableHttp}
    # Servers inherit the environment, and 3.0.76 would pass a reference literally.
    fields: {env_vars: true, timeout: true}
    # Without a timeout, a server that takes over 10 s to start is silently dropped. A delegated task takes minutes.
    extra: {timeout: "{{ item.timeout or (3600 if item.ours and delegate else 60) }}"}
    unsupported: {bearer_token_env: "it expands no variable, so the token itself would have to be in its file"}
    disable: {disabled: true}
  disabled_tools: {file: settings, path: [disabledTools], value: "{{ item.name }}__{{ item.value }}"}
  web_tools: {file: settings, path: [disabledTools], search: [], fetch: fetch_web_content}
  rules:
    file: rules
    # A user's rule replaces a project's rule that has the same file name.
    suffix: "{{ '.project' if scope == 'shared' else '.local' if project else '' }}"
    # This front matter keeps the rule's first lines from being parsed as front matter.
    text: "---\ndisabled: false\n---\n{{ item.text }}"

vars:
  directory: "{{ env.CLINE_DIR or '~/.cline' }}"
  data_directory: "{{ env.CLINE_DATA_DIR or directory + '/data' }}"
