- capabilities: [policy, mcp_servers]

- name: Refuse to force a server that a policy rule denies
  refuse: >-
    {{ item.path }} denies tools of the server "deepseek", so forced could leave no web tool;
    change the policy, or use preferred
  code: server-blocked
  loop: policies if forced else []
  when:
    - get(item.data, 'rule')
    - >-
      item.data.rule | selectattr('mcpName', 'defined') | selectattr('mcpName', 'in', ['deepseek', '*'])
      | selectattr('decision', 'defined') | selectattr('decision', 'eq', 'deny') | list

- name: Exempt the servers' variables from redaction
  item:
    file: user_settings
    path: &allowed [security, environmentVariableRedaction, allowed]
    value: "{{ item.value }}"
  loop: spread(servers, 'env_vars')

- name: Exempt the bearer tokens from redaction
  item: {file: user_settings, path: *allowed, value: "{{ item.bearer_token_env }}"}
  loop: where(servers, 'bearer_token_env')

- name: Report that all servers get these variables
  note: >-
    {{ join(item.env_vars or [item.bearer_token_env], ', ') }} will reach every stdio server of
    Gemini CLI{{ '; dswr_api_key_env avoids that' if item.ours else '' }}
  code: variable-shared
  loop: where(servers, 'env_vars') + where(servers, 'bearer_token_env')

- name: Report the values that are always redacted
  note: >-
    Gemini CLI withholds a value that looks like a JWT or a GitHub, Google, AWS, Slack or Stripe key,
    even from a server that names its variable
  code: variable-value-filtered
  loop: where(servers, 'env_vars') + where(servers, 'bearer_token_env')
  when: not item.ours

- name: Refuse a server whose variable the project's list omits
  refuse: &withheld >-
    security.environmentVariableRedaction.allowed in {{ files.project_settings.path }} replaces the user's list,
    so {{ item.value }} would not reach the server; add it there
  code: variable-withheld
  loop: spread(servers, 'env_vars') if project_allowed != none else []
  when: not item.ours and item.value not in project_allowed

- name: Refuse a server whose token the project's list omits
  refuse: >-
    security.environmentVariableRedaction.allowed in {{ files.project_settings.path }} replaces the user's list,
    so {{ item.bearer_token_env }} would not reach the server; add it there
  code: variable-withheld
  loop: where(servers, 'bearer_token_env') if project_allowed != none else []
  when: item.bearer_token_env not in project_allowed

- name: Report that the project's list omits the API key, for which a key file can substitute
  note: *withheld
  code: variable-withheld
  loop: spread(where(servers, 'ours'), 'env_vars') if project_allowed != none else []
  when: item.value not in project_allowed

- name: Report what a headless run needs
  note: a headless Gemini CLI is not offered dswr's tools without dswr_allow_tools
  code: headless-tools-unavailable
  when: forced and not allow_tools

- name: Report the limit of a forced project
  note: Gemini CLI reads a project's settings only when it starts in this directory
  code: forced-in-root-only
  when: project and forced
