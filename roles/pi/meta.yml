agent: Pi
tested: 1.12.0
forced:
  search: has no built-in; the extension hides those of other extensions
  fetch: the same; over MCP, refused beside a web package
dependencies: [common/bridge]
variables: [PI_CODING_AGENT_DIR]
detect: {commands: [pi], paths: ["{{ directory }}"]}

files:
  mcp: {syntax: json, tolerates: [bom], global: "{{ directory }}/mcp.json", project: .pi/mcp.json}
  project_settings: {syntax: json, tolerates: [bom], project: .pi/settings.json}
  user_settings: {syntax: json, tolerates: [bom], path: "{{ directory }}/settings.json"}
  trust: {syntax: json, tolerates: [bom], guard: .lock, path: "{{ directory }}/trust.json"}
  extension:
    syntax: text
    global: "{{ directory }}/extensions/dswr.js"
    shared: .pi/extensions/dswr.js
    unshared: .pi/extensions/dswr.local.js
  instructions:  # Pi reads only the first of these that exists
    syntax: markdown
    global: ["{{ directory }}/AGENTS.override.md", "{{ directory }}/AGENTS.md", "{{ directory }}/AGENTS.MD",
             "{{ directory }}/CLAUDE.md", "{{ directory }}/CLAUDE.MD", "{{ directory }}/AGENTS.md"]
    project: [AGENTS.override.md, AGENTS.md, AGENTS.MD, CLAUDE.md, CLAUDE.MD, AGENTS.md]
expands: '\$[A-Za-z_{$!]|^!'  # a leading ! runs a shell command

capabilities:
  mcp_servers:
    file: mcp
    path: [mcpServers]
    loop: mcp_servers
    # Servers inherit the environment, and a reference to an unset variable would keep one from starting.
    fields: {env_vars: true, timeout: timeout, disabled_tools: true}
    variable: "${NAME}"
    extra:
      exposure: direct  # otherwise only scripts can call the tools
      toolExposure: "{{ references(item.disabled_tools, 'hidden') }}"
    disable: {enabled: false}
    project_replaces_user: true
  web_tools: {search: [], fetch: []}
  rules: {file: instructions, loop: "where(rules, 'part') if native else rules"}  # the extension has dswr's rule
  trust: {file: trust, path: ["{{ project }}"], value: true, when: servers, is_trusted: is_trusted}

vars:
  directory: "{{ env.PI_CODING_AGENT_DIR or '~/.pi/agent' }}"
  native: "{{ serving and integration == 'native' }}"
  mcp_servers: "{{ where(servers, 'part') if native else servers }}"  # the extension starts dswr's server
  extensions: >-
    {{ (get(files.user_settings, 'extensions') or []) + (get(files.project_settings, 'extensions') or []) }}
  packages: "{{ (get(files.user_settings, 'packages') or []) + (get(files.project_settings, 'packages') or []) }}"
  competitor_tools:
    words: "{{ competitor_words + (['web-access', 'web-tools', 'webtools'] if search == fetch else []) }}"
    names: "{{ competitor_names }}"
    exempt: "{{ competitors.exempt }}"
  decision: "{{ nearest(get(files.trust), project) }}"
  is_trusted: "{{ get(files.user_settings, 'defaultProjectTrust') == 'always' if decision == none else decision }}"
