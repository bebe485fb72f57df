- name: Register the servers
  key:
    file: config
    path: [servers, "{{ item.name }}"]
    entry: true
    value: {command: "{{ item.command }}", args: "{{ item.args }}", env: "{{ item.env }}"}
  loop: servers

- name: Switch the built-in search off
  item: {file: config, path: [disabledTools], value: search}
  when: search == 'forced'

- name: Refuse what Acme cannot keep
  refuse: Acme has no switch for its fetch; use preferred
  when: fetch == 'forced'

- name: Switch competitors off
  item: {file: config, path: [disabledServers], value: "{{ item.name }}"}
  loop: rivals

- name: Write the rules
  block: {file: notes, block: "{{ item.name }}", text: "{{ item.text }}"}
  loop: rules
