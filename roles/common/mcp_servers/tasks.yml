# The capability `mcp_servers`. dswr/roles/capabilities.py gives each <parameter> when a role is loaded, and omits a
# task whose `requires` is not set.
- name: Refuse servers if the role cannot register them
  requires: is_missing
  refuse: >-
    the role of {{ agent }} does not declare mcp_servers{{ '; set search and fetch to off' if item.ours else '' }}
  code: capability-missing
  loop: servers

- name: Refuse servers in a project if the agent has only global ones
  requires: is_global_only
  refuse: >-
    {{ agent }} reads no servers from a project;
    use the global scope{{ ', and set search and fetch to off here' if item.ours else '' }}
  code: global-scope-only
  loop: servers if project else []

- name: Register the servers in a mapping
  requires: entry_path
  key: {file: <file>, path: <entry_path>, value: <entry>, entry: true}
  loop: <loop>

- name: Register the servers in a list
  requires: name_key
  item: {file: <file>, path: <path>, field: <name_key>, value: <entry>, entry: true}
  loop: <loop>
