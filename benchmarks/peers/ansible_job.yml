# The baseline job for Ansible: force search and fetch in three agents, with no facts and no uninstall.
- hosts: all
  gather_facts: false
  vars:
    server: {mcpServers: {deepseek: {command: /opt/dswr, args: [serve]}}}
    additions:
      - {name: .claude.json, parts: ["{{ server }}"]}
      - {name: .claude/settings.json, parts: [{permissions: {deny: [WebSearch, WebFetch]}}]}
      - {name: .gemini/settings.json, parts: ["{{ server }}", {tools: {exclude: [google_web_search, web_fetch]}}]}
  tasks:
    - name: Read the JSON files
      ansible.builtin.slurp:
        src: "{{ home }}/{{ item.name }}"
      loop: "{{ additions }}"
      register: json_files

    - name: Write the JSON files with the added keys
      ansible.builtin.copy:
        dest: "{{ item.source }}"
        content: >-
          {{ ([item.content | b64decode | from_json] + item.item.parts)
             | combine(recursive=true, list_merge='append_rp') | to_nice_json }}
      loop: "{{ json_files.results }}"
      loop_control:
        label: "{{ item.source }}"

    - name: Disable the built-in search of Codex
      ansible.builtin.lineinfile:
        path: "{{ home }}/.codex/config.toml"
        regexp: ^web_search
        line: web_search = "disabled"
        insertbefore: BOF

    - name: Register the server with Codex
      ansible.builtin.blockinfile:
        path: "{{ home }}/.codex/config.toml"
        block: "[mcp_servers.deepseek]\ncommand = \"/opt/dswr\"\nargs = [\"serve\"]"

    - name: Add the rule
      ansible.builtin.blockinfile:
        path: "{{ home }}/{{ item }}"
        marker: <!-- {mark} rule -->
        block: Search with DeepSeek.
        create: true
      loop: [.claude/CLAUDE.md, .codex/AGENTS.md, .gemini/GEMINI.md]
