agent: Continue CLI
tested: 1.5.47
forced:
  search: has no built-in; refused beside a competitor; global scope only
  fetch: "conditional: excludes `Fetch`, which `--auto` and `--readonly` enable again; global scope only"
variables: [CONTINUE_GLOBAL_DIR]
detect: {commands: [cn], paths: ["{{ directory }}"]}

files:
  config: {syntax: yaml, global: "{{ directory }}/config.yaml"}
  permissions: {syntax: yaml, global: "{{ directory }}/permissions.yaml"}
  rules:
    {syntax: text, folder: true, global: "{{ directory }}/rules", shared: .continue/rules, unshared: .continue/rules}

capabilities:
  policy:
    file: permissions
    denies_tools: overlap(['deepseek_*'] + forced_tools, theirs(files.permissions, 'exclude') or [])
  mcp_servers:
    file: config
    path: [mcpServers]
    name_key: name
    types: {http: streamable-http}
    # Servers inherit the environment, and a reference to an unset variable ends a headless run.
    fields: {env_vars: true, headers: [requestOptions, headers]}
    variable: "${{ secrets.NAME }}"
    unsupported: {timeout: every call has a timeout of 60 s}
  disabled_tools: {file: permissions, path: [exclude], value: "{{ item.value }}"}
  web_tools: {file: permissions, path: [exclude], search: [], fetch: Fetch}
  # This front matter keeps a `---` line in the rule from being parsed as a delimiter.
  rules: {file: rules, text: "---\nalwaysApply: true\n---\n{{ item.text }}"}

vars:
  directory: "{{ env.CONTINUE_GLOBAL_DIR or '~/.continue' }}"
  removal_remedy: >-
    remove it, or exclude its tools in permissions.yaml and list it under `exempt` in dswr_competitors, or use preferred
  delegation_tools:
    [deepseek_task, deepseek_ask, deepseek_get_report, deepseek_routing, list_pending_approvals, reject_actions]
  # Tool names have no server prefix, so a permission must name each tool.
  own_tools: >-
    {{ ([] if search == 'off' else ['deepseek_web_search']) + ([] if fetch == 'off' else ['deepseek_fetch'])
       + (delegation_tools if delegate else []) }}
