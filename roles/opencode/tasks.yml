- name: Refuse to remove a committed plugin that other machines can load
  refuse: >-
    this project has the plugin, which OpenCode {{ release }} cannot load; upgrade OpenCode, or set integration to mcp
  code: plugin-unsupported
  when: native and is_too_old

- name: Report why there is no plugin
  note: >-
    {{ 'OpenCode ' + release + ' cannot load the plugin, so it gets the MCP server' if release
       else 'OpenCode gets the MCP server, as its version is unknown; with `version: "2"` it gets the plugin' }}
  code: plugin-unsupported
  when: serving and integration == 'native' and not native

- name: Refuse to force if the user has disabled the plugin
  refuse: >-
    `plugins` disables dswr's plugin, so the built-in web tools would stay enabled;
    remove that item, or set integration to mcp
  code: plugin-disabled
  loop: "['-*', '-dswr-' + scope if project else '-dswr'] if forced and native else []"
  when: to_json(item) in to_json(get(files.config, 'plugins'))

- name: Write the plugin
  file: {file: plugin, template: plugin.js, starts: "{{ our_server }}"}
  when: native

- capabilities: [policy, mcp_servers]

- name: Refuse to add a denial to a permission that is a string
  refuse: >-
    `permission` in {{ files.config.path }} is a string, so no denial can be added; write it as {"*": "{{ rule_map }}"}
  code: permissions-format
  when:
    - built_in_tools or where(servers, 'disabled_tools')
    - rule_list == none and rule_map in ['allow', 'ask', 'deny']

- name: Refuse to force if a later key overrides the denial
  refuse: &overridden a later rule in {{ files.config.path }} allows {{ item }} again; move it up, or use preferred
  code: denial-overridden
  loop: built_in_tools if built_in_tools and rule_list == none else []
  when:
    - get(rule_map, item) and get(rule_map, '*') not in [none, 'deny']
    - rule_map | select('in', [item, '*']) | list | last == '*'

- name: Refuse to force if a later rule overrides the denial
  refuse: *overridden
  code: denial-overridden
  loop: built_in_tools if built_in_tools and rule_list else []
  when:
    - item in pluck(rule_list, 'action')
    - "{'action': item, 'resource': '*', 'effect': 'deny'} in rule_list"
    - get(rule_list | selectattr('action', 'in', [item, '*']) | list | last, 'effect') != 'deny'

- name: Deny the built-in tools in the mapping
  key: {file: config, path: [permission, "{{ item }}"], value: deny}
  loop: built_in_tools if built_in_tools and rule_list == none else []

- name: Deny the built-in tools after the user's list of rules
  item: {file: config, path: [permissions], value: {action: "{{ item }}", resource: "*", effect: deny}}
  loop: built_in_tools if built_in_tools and rule_list != none else []

- name: Deny the inventory's disabled tools in the mapping
  key: {file: config, path: [permission, "{{ item.name }}_{{ item.value }}"], value: deny}
  loop: spread(servers, 'disabled_tools')
  when: rule_list == none

- name: Deny the inventory's disabled tools after the user's list of rules
  item:
    file: config
    path: [permissions]
    value: {action: "{{ item.name }}_{{ item.value }}", resource: "*", effect: deny}
  loop: spread(servers, 'disabled_tools')
  when: rule_list != none

- name: Refuse a competitor of the user's in a project
  refuse: the user's server "{{ item.name }}" {{ user_competitor_reason }}
  code: competitor-in-user-config
  loop: rivals if project and not forced_globally else []
  when:
    - not item.committed
    - >-
      item.enabled or not (theirs(files[item.file], 'mcp', item.name, 'enabled') == false
                           or theirs(files[item.file], 'mcp', 'servers', item.name, 'disabled'))

# The switch has an effect only in the file that defines the entry, and each layout has its own key.
- name: Disable the competitors
  key:
    file: "{{ item.file }}"
    path: "{{ item.path + [item.name, 'disabled' if 'servers' in item.path else 'enabled'] }}"
    value: "{{ 'servers' in item.path }}"
  loop: where(rivals, 'committed') if project else rivals
  when: item.enabled or scope != 'unshared'

- name: Write the rules
  file: {file: rules, text: "{{ paragraphs(pluck(rules, 'text')) }}"}
  when: rules

# A relative path is resolved in whichever project is open, so the user's list can name an untracked file.
- name: Add the rules to the instructions
  item:
    file: "{{ 'config' if scope == 'shared' else 'user_config' }}"
    path: [instructions]
    value: "{{ rules_path }}"
  when: rules
