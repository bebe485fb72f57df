- capabilities: [policy, mcp_servers, web_tools]

- name: Deny the competitors, including imported ones
  item:
    file: "{{ 'config' if item.committed else 'local_config' }}"
    path: [permissions, deny]
    value: "mcp__{{ item.name }}__*"
  loop: rivals

- capabilities: [disabled_tools, allow_tools]

- name: Write the global rules
  block: {file: agents_md, block: "{{ item.name }}", text: "{{ item.text }}"}
  loop: "[] if project else rules"

- name: Report that a forced tier is unproven
  note: "forced is unproven: it relies on Devin's docs, and dswr cannot see team settings that disable MCP servers"
  code: forced-unproven
  when: forced
