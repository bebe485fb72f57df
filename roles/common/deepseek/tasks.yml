- name: Refuse an empty installation
  refuse: >-
    search and fetch are both off, and the inventory has nothing else for this agent;
    to remove dswr, uninstall or set `dswr_state` to absent
  code: nothing-to-install
  when: not (serving or has_other_resources)

- name: Refuse to lower a tier that the global scope forces
  refuse: >-
    {{ item.key }} is forced globally, which applies to every project; force it here too, or lower the global tier
  code: forced-globally
  loop: global_tiers if project and (search != 'off' or fetch != 'off') else []
  when: item.value and (search if item.key == 'search' else fetch) != 'forced'

- name: Refuse a competitor in an inventory that forces a tier
  refuse: >-
    the inventory has the web-capable server "{{ item }}" and also a forced tier; remove one of them,
    or list the server under `exempt` in dswr_competitors
  code: competitor-in-inventory
  loop: >-
    pluck(matching(servers, competitor_names, competitor_words, competitors.exempt), 'name')
    if forced and servers else []

- name: Refuse a competitor if another scope or owner forces a tier
  refuse: >-
    {{ item.value }} forces {{ item.key }} for this agent, and the inventory has the web-capable server
    "{{ matching(servers, web[item.key].names, web[item.key].words, competitors.exempt)[0].name }}"; remove it,
    or list it under `exempt` in dswr_competitors
  code: competitor-in-inventory
  loop: forced_by if servers else []
  when: item.value and matching(servers, web[item.key].names, web[item.key].words, competitors.exempt)

- name: Refuse to disable another owner's server
  refuse: >-
    forced would disable the server "{{ item.name }}", which {{ item.owner }} manages; list it under `exempt`
    in dswr_competitors, or use --force
  code: competitor-of-other-owner
  loop: where(rivals, 'owner')
  when: not may_displace

- name: Refuse to force a tool that the server's entry disables
  refuse: >-
    the entry "deepseek" in {{ hidden_in('deepseek', item) }} disables {{ item }}, so forced would
    leave no web tool; enable it, or use preferred
  code: forced-tool-disabled
  loop: forced_tools if forced and not native else []
  when: hidden_in('deepseek', item)

- name: Add dswr's server
  server:
    name: deepseek
    argv: "{{ server_command or [dswr_command, 'serve'] + (['--delegate'] if delegate else []) }}"
    env: "{{ merge(settings_as_env(settings), agent_env, switches) }}"
    env_vars: "{{ key_variables }}"
    allow_tools: "{{ allow_tools }}"
    ours: true
  when: serving

- name: Add the rule that prefers both tools
  rule:
    name: deepseek
    text: >-
      To search the web, use the `deepseek_web_search` tool, and to read a web page, use `deepseek_fetch`.
      Prefer them to any other web tool. Their names may carry a prefix.
  when: prefers_search and prefers_fetch

- name: Add the rule that prefers the search tool
  rule:
    name: deepseek-search
    text: >-
      To search the web, use the `deepseek_web_search` tool. Prefer it to any other search tool.
      Its name may carry a prefix.
  when: prefers_search and not prefers_fetch

- name: Add the rule that prefers the fetch tool
  rule:
    name: deepseek-fetch
    text: >-
      To read a web page, use the `deepseek_fetch` tool. Prefer it to any other tool for fetching pages.
      Its name may carry a prefix.
  when: prefers_fetch and not prefers_search

- name: Write the server's settings
  key: {file: server_settings, path: ["{{ item.key }}"], value: "{{ item.value }}"}
  loop: shared_settings if serving else []

- name: Write the API key
  file: {file: api_key, text: "{{ api_key }}", secret: true}
  part: API key
  when: serving and api_key_env

- name: Report that the API key is unknown
  note: "{{ api_key_env }} is not set here, so the API key was not compared"
  code: api-key-not-compared
  when: serving and api_key_env and not api_key

- name: Write the routing of task types
  key: {file: routing, path: ["{{ item.key }}"], value: "{{ item.value }}"}
  loop: routing if delegate else []

- name: Report where delegated code is sent
  note: delegated code is sent to DeepSeek's API, which is hosted in China
  code: delegation-data-location
  when: delegate

- name: Report the cost of a forced tier
  note: forced calls go to DeepSeek, which bills each one
  code: forced-billing
  when: forced

- name: Report the limits of a forced fetch
  note: DeepSeek's fetch cannot reach PDFs, private hosts or some well-known sites (Wikipedia, Reddit, Hacker News)
  code: forced-fetch-limits
  when: fetch == 'forced'

- name: Report a missing API key
  note: >-
    no API key is visible, so forced calls will fail; set DEEPSEEK_API_KEY, or save the key in {{ files.api_key.path }}
  code: api-key-missing
  when: forced and not has_api_key

- name: Report the effect of a forced tier on clones
  note: this forced tier is committed, so a clone on a machine without dswr has no web tool
  code: forced-in-shared-project
  when: forced and scope == 'shared'

- name: Report managed policies
  note: managed policy in {{ item.path }} overrides what dswr writes
  code: managed-policy
  loop: policies

- name: Report rules that mention another web tool
  note: "{{ item }} may make the model prefer another web tool"
  code: conflicting-rule
  loop: >-
    mentions(search_words + fetch_words + both_words + ['web_search', 'web_fetch'], 'deepseek')
    if prefers_search or prefers_fetch else []
