- name: Refuse to force if the user has disabled the extension
  refuse: >-
    `extensions` in Pi's settings disables dswr's extension, so forced would leave no web tool;
    remove that item, or use preferred
  code: plugin-disabled
  when: forced and native and '-extensions/dswr.js' in extensions

- name: Refuse a server that Pi would not start
  refuse: Pi's settings disable its MCP support with "-builtin:mcp"
  code: mcp-disabled
  loop: mcp_servers
  when: "'-builtin:mcp' in extensions and '+builtin:mcp' not in extensions"

- name: Refuse a web package, which only the extension can hide
  refuse: >-
    one of the packages or extensions in Pi's settings is web-capable; use the native integration, disable its
    extensions with `pi config`, list it under `exempt` in dswr_competitors, or use preferred
  code: competitor-switch-missing
  loop: packages + extensions if forced and not native else []
  when:
    - get(item, 'extensions') != [] and not (starts_with(item, '-') or starts_with(item, '!'))
    - >-
      matching([{'name': (get(item, 'source') or item) | string, 'argv': [], 'url': ''}],
               competitor_names, competitor_tools.words, competitors.exempt)

- name: Write the extension
  file: {file: extension, template: extension.js, starts: "{{ our_server }}"}
  when: native

- name: Report what the extension hides
  note: the web tools of Pi's other extensions and packages are hidden; `exempt` in dswr_competitors keeps one
  code: extension-tools-hidden
  when: forced and native

- name: Report the limit of a forced project
  note: Pi reads .pi/ only when it starts in this directory
  code: forced-in-root-only
  when: project and forced
