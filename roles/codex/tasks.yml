- name: Refuse to merge into a server with another transport
  refuse: >-
    {{ files.user_config.path }} has a server "{{ item.name }}" with another transport, and Codex would merge
    the two and fail to start; rename one
  code: server-name-conflict
  loop: servers if project else []
  when: get(files.user_config, 'mcp_servers', item.name, 'command' if item.url else 'url')

- capabilities: [policy, mcp_servers]

- name: Wait for a slow server, which a headless turn would otherwise silently omit
  key: {file: config, path: [mcp_optional_startup_grace_ms], value: 10000}
  when: servers and theirs(files.config, 'mcp_optional_startup_grace_ms') == none

- capabilities: [web_tools]

- name: Refuse to replace the user's instructions
  refuse: >-
    rules in AGENTS.md would be truncated or hidden here, or hide another file, and developer_instructions is already
    in use; keep an AGENTS.md of under 32 KB with no override, or use the global scope
  code: instructions-in-use
  when:
    - rules_as_setting
    - theirs(files.config, 'developer_instructions') or get(files.user_config, 'developer_instructions')

- name: Write the rules as a setting
  key: {file: config, path: [developer_instructions], value: "{{ rules_text }}"}
  when: rules_as_setting
