# --force replaced the user's server entry and rule file. Their text is in replaced-* backups.
inventory:
  agents: [claude-code]
installs:
- owner: inventory.yml
  agent: claude-code
  scope: global
  search: preferred
  fetch: preferred
  shared: false
  integration: mcp
  servers: [deepseek]
  rules: [deepseek]
pending_files: []
private_paths:
- .local/state/dswr
- .local/state/dswr/facts.json
- .local/state/dswr/replaced-40a374497afa44bde14008f6
- .local/state/dswr/replaced-ef1c7fa5f2d0f999a4978a45
original:
  .claude.json: |
    {
      "mcpServers": {
        "deepseek": { "url" : "https://mine.example" }
      }
    }
  .claude/rules/dswr-deepseek.md: |
    My own rule.
stored:
  .claude.json: |
    {
      "mcpServers": {
        "deepseek": {
          "command": "/opt/dswr/bin/dswr",
          "args": [
            "serve"
          ],
          "env": {
            "DEEPSEEK_API_KEY": "${DEEPSEEK_API_KEY:-}"
          },
          "alwaysLoad": true
        }
      }
    }
  .claude/rules/dswr-deepseek.md: |
    To search the web, use the `deepseek_web_search` tool, and to read a web page, use `deepseek_fetch`. Prefer them to any other web tool. Their names may carry a prefix.
  .local/state/dswr/facts.json: |
    {
    "format": 1,
    "folders": ["<HOME>/.local", "<HOME>/.local/state", "<HOME>/.local/state/dswr"],
    "installs": [{"owner": "inventory.yml", "agent": "claude-code", "scope": "global", "search": "preferred", "fetch": "preferred", "shared": false, "integration": "mcp", "servers": ["deepseek"], "rules": ["deepseek"], "needs": [], "launches": {}}],
    "link": null,
    "runtime": false,
    "homes": ["<HOME>", "<HOME>"],
    "files": {
      "<HOME>/.claude.json": {"syntax": "json", "project": null, "guard": "<HOME>/.claude.json.lock", "memo": {}, "records": [
        {"module": "key", "path": ["mcpServers", "deepseek"], "value": {"command": "/opt/dswr/bin/dswr", "args": ["serve"], "env": {"DEEPSEEK_API_KEY": "${DEEPSEEK_API_KEY:-}"}, "alwaysLoad": true}, "entry": true, "vaulted": true, "claimants": [["inventory.yml", "claude-code", "global", ""]]}
      ]},
      "<HOME>/.claude/rules/dswr-deepseek.md": {"syntax": "text", "project": null, "guard": null, "memo": {}, "records": [
        {"module": "file", "path": [], "value": "cc90584666a17b3b6450997efcbc6bae95024cc52f2a312e142cf0e58948d23a", "vaulted": true, "claimants": [["inventory.yml", "claude-code", "global", ""]]}
      ]}
    }}
  .local/state/dswr/replaced-40a374497afa44bde14008f6: '{ "url" : "https://mine.example" }'
  .local/state/dswr/replaced-ef1c7fa5f2d0f999a4978a45: |
    My own rule.
