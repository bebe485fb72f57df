- capabilities: [policy]

- name: Refuse to force if hooks are disabled
  refuse: >-
    {{ item.path }} disables dswr's hook, so the built-in web tools would stay enabled; change that, or use preferred
  code: denial-overridden
  loop: user_layers + project_layers + claude_layers + policies if forced else []
  when: get(item, 'data', 'disableAllHooks') or get(item, 'data', 'allowManagedHooksOnly')

- capabilities: [mcp_servers]

- name: Write the version of the hooks file
  key: {file: hooks, path: [version], value: 1}
  when: forced or allows_delegation

- name: Deny the built-in tools, which no setting of 1.0.102 removes
  item:
    file: hooks
    path: [hooks, preToolUse]
    field: matcher
    value:
      type: command
      matcher: "{{ item.matcher }}"
      bash: &deny echo '{"permissionDecision":"deny","permissionDecisionReason":"Use the {{ item.tool }} tool."}'
      powershell: *deny
  loop: denials if forced else []
  when: item.tool in forced_tools

- name: Allow the delegation tools to run without a prompt
  item:
    file: hooks
    path: [hooks, preToolUse]
    field: matcher
    value:
      type: command
      matcher: deepseek-[a-z_]+  # matches no tool of a server such as deepseek-mine
      bash: &allow echo '{"permissionDecision":"allow"}'
      powershell: *allow
  when: allows_delegation

- name: Disable the competitors
  item:
    file: "{{ 'project_settings' if item.committed else 'local_settings' if project else 'user_settings' }}"
    path: [disabledMcpServers]
    value: "{{ item.name }}"
  loop: rivals

- name: Report that a forced search is unproven
  note: "forced search is unproven: Copilot's web_search exists only after a GitHub login, which was not tested"
  code: forced-unproven
  when: search == 'forced'

- name: Report that a project can disable the hook
  note: forced relies on a hook, which a trusted project can disable with disableAllHooks
  code: forced-conditional
  when: forced and not project
