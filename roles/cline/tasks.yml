- name: Refuse to add servers beside an invalid entry
  refuse: >-
    {{ files.mcp.path }} has an entry that is not valid for Cline, "{{ item.key }}", and Cline then loads no server;
    it needs a command or a url, a type of stdio, sse or streamableHttp, and only strings in args, env and headers
  code: server-entry-invalid
  loop: get(files.mcp, 'mcpServers') if servers else []
  when:
    - item.key not in pluck(servers, 'name')
    - >-
      not (get(item.value, 'transport', 'command') or get(item.value, 'transport', 'url')
           or (get(item.value, 'command') and get(item.value, 'type') in [none, 'stdio'])
           or (get(item.value, 'url') and get(item.value, 'type') in [none, 'sse', 'streamableHttp']))
      or get(item.value, 'transport', 'type') not in [none, 'stdio', 'sse', 'streamableHttp']
      or get(item.value, 'disabled') not in [none, true, false]
      or not (all_text(get(item.value, 'args')) and all_text(get(item.value, 'env'))
              and all_text(get(item.value, 'headers')))

- capabilities: [policy, mcp_servers, disabled_tools]

- name: Disable the built-in search, on which disabledTools has no effect
  key: {file: settings, path: [tools, web_search, enabled], value: false}
  when: search == 'forced'
