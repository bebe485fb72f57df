agent: Codex
tested: 0.182.0
forced: {search: sets `web_search = "disabled"`, fetch: "the same switch, so both or neither"}
variables: [CODEX_HOME, ProgramData]
detect: {commands: [codex], paths: ["{{ directory }}"]}

files:
  config: {syntax: toml, global: "{{ directory }}/config.toml", project: .codex/config.toml}
  agents_md: {syntax: markdown, global: "{{ directory }}/AGENTS.md", project: AGENTS.md}
  override_md: {syntax: markdown, global: "{{ directory }}/AGENTS.override.md", project: AGENTS.override.md}
  claude_md: {syntax: markdown, project: CLAUDE.md}
policies:
  - {syntax: toml, path: "{{ policy_directory }}/managed_config.toml"}
  - {syntax: toml, path: "{{ policy_directory }}/requirements.toml"}
rules: [override_md, agents_md]
inherits: [HOME, LOGNAME, PATH, SHELL, USER, LANG, LC_ALL, TERM, TMPDIR, TZ]

capabilities:
  policy:
    blocks_server: >-
      item.name == 'requirements.toml' and get(item.data, 'mcp_servers') != none
      and not get(item.data, 'mcp_servers', 'deepseek')
    keeps_built_in: {when: "get(item.data, 'web_search') not in [none, 'disabled']", reason: sets web_search}
  mcp_servers:
    file: config
    path: [mcp_servers]
    fields: {env_vars: env_vars, headers: http_headers, bearer_token_env: bearer_token_env_var,
             timeout: tool_timeout_sec, disabled_tools: disabled_tools}
    extra:
      default_tools_approval_mode: "{{ 'approve' if item.allow_tools else none }}"
      omit_tools_from: [deferred]  # otherwise the model never sees the names of the tools
    disable: {enabled: false}
  web_tools: {file: config, path: [web_search], value: disabled}
  rules:
    # An empty override file hides AGENTS.md in a project, but not in CODEX_HOME.
    file: "{{ 'override_md' if not project and files.override_md.size else 'agents_md' }}"
    loop: "[] if rules_as_setting else rules"
  trust:
    file: user_config
    path: [projects, "{{ project }}", trust_level]
    value: trusted
    is_trusted: get(files.user_config, 'projects', project, 'trust_level') == 'trusted'

vars:
  directory: "{{ env.CODEX_HOME or '~/.codex' }}"
  policy_directory: >-
    {{ (env.ProgramData or 'C:/ProgramData') + '/OpenAI/Codex' if system == 'windows' else '/etc/codex' }}
  key_variables: "{{ forwarded(delegate) }}"
  # A project's entry is merged into the user's key by key, so it must override a tool that is off there.
  agent_env:
    DEEPSEEK_ENABLE_SEARCH: "{{ 'true' if project else none }}"
    DEEPSEEK_ENABLE_FETCH: "{{ 'true' if project else none }}"
  rules_text: "{{ paragraphs(pluck(rules, 'text')) }}"
  # A project's AGENTS.md is unusable if it would hide another file, be hidden by an override (often untracked), or be
  # truncated at 32,768 bytes. Once the rules are in a setting they stay there, so that all clones agree.
  rules_as_setting: >-
    {{ project and rules and (
         files.override_md.exists
         or (files.claude_md.exists and not files.agents_md.size) or (fallback_names and not files.agents_md.exists)
         or files.agents_md.size + length(rules_text) + length(join(each(pluck(rules, 'name'), markers), '')) > 32768
         or (get(files.config, 'developer_instructions') and not theirs(files.config, 'developer_instructions'))) }}
  markers: "<!-- dswr:NAME begin --> <!-- dswr:NAME end --> with line ends"
  fallback_names: >-
    {{ get(files.config, 'project_doc_fallback_filenames')
       or get(files.user_config, 'project_doc_fallback_filenames') }}
