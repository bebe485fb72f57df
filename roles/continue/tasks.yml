- name: Refuse to create the config
  refuse: >-
    {{ files.config.path }} is missing or empty, and one with only servers would leave Continue without a model;
    set Continue up with a local config first
  code: config-missing
  loop: "[] if project or get(files.config) else servers"

- name: Refuse a competitor from Continue's hub
  refuse: the server "{{ item }}" is web-capable, and {{ agent }} has no switch for a server; {{ removal_remedy }}
  code: competitor-switch-missing
  loop: pluck(get(files.config, 'mcpServers') or [], 'uses') if forced else []
  when: >-
    matching([{'name': item | string, 'argv': [], 'url': ''}], competitor_names, competitor_words, competitors.exempt)

- name: Refuse to rely on permissions that Continue ignores
  refuse: >-
    {{ files.permissions.path }} has a key other than allow, ask and exclude, so Continue ignores the whole file;
    remove that key
  code: permissions-format
  loop: >-
    get(files.permissions) if fetch == 'forced' or where(servers, 'allow_tools') or where(servers, 'disabled_tools')
    else []
  when: item.key not in ['allow', 'ask', 'exclude']

- capabilities: [policy, mcp_servers, disabled_tools, web_tools]

- name: Allow dswr's tools to run without a prompt
  item: {file: permissions, path: [allow], value: "{{ item }}"}
  loop: own_tools if allow_tools else []

- name: Report the effect of an unset token
  note: a headless Continue exits with an error whenever {{ item.bearer_token_env }} is not set
  code: token-required
  loop: where(servers, 'bearer_token_env')

- name: Report the extent of a disabled tool
  note: Continue excludes the tool {{ item.value }} for every server, and not under --auto or --readonly
  code: tool-disabled-for-all-servers
  loop: spread(servers, 'disabled_tools')

- name: Report that a forced fetch is conditional
  note: "forced fetch is conditional: `cn --auto` and `cn --readonly` enable the built-in Fetch again"
  code: forced-conditional
  when: fetch == 'forced'
