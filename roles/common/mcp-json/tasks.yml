- name: Refuse to hide servers that are listed without `mcpServers`
  refuse: >-
    {{ files.mcp_json.path }} lists servers at its top level, where a new "mcpServers" would hide them;
    move them under that key
  code: servers-would-be-hidden
  loop: get(files.mcp_json) if scope == 'shared' and servers and get(files.mcp_json, 'mcpServers') == none else []
  when: get(item.value, 'command') or get(item.value, 'url')

- name: Register the servers for the project
  key:
    file: mcp_json
    path: [mcpServers, "{{ item.name }}"]
    entry: true
    value:
      type: "{{ 'http' if item.url else none }}"
      command: "{{ item.command }}"
      args: "{{ item.args }}"
      # A plain ${NAME} is passed literally if the variable is unset.
      env: "{{ merge(references(item.env_vars, '${NAME:-}'), item.env) }}"
      url: "{{ item.url }}"
      headers: "{{ merge(item.headers, bearer(item.bearer_token_env, '${NAME:-}')) }}"
      timeout: "{{ milliseconds(item.timeout) }}"
      excludeTools: "{{ item.disabled_tools }}"  # for Copilot; Claude Code ignores it
      alwaysLoad: true  # for Claude Code; Copilot ignores it
  loop: servers if scope == 'shared' else []
