# Three replaced settings. The number is in the facts; the list and the string that could hold a secret are in
# replaced-* backups.
inventory:
  agents: [cursor]
  search: optional
  fetch: optional
  settings:
    count: 5
    blockedDomains: [example.com]
    baseUrl: https://proxy.example.com
installs:
- owner: inventory.yml
  agent: cursor
  scope: global
  search: optional
  fetch: optional
  shared: false
  integration: mcp
  servers: [deepseek]
  rules: []
pending_files: []
private_paths:
- .local/state/dswr
- .local/state/dswr/facts.json
- .local/state/dswr/replaced-562244072e2b3e4a63564d71
- .local/state/dswr/replaced-f817ba6d2f38ff2c84458c3e
original:
  .config/deepseek-web-retrieval/config.json: |
    {
      "count": 3,
      "blockedDomains": [ "a.example",  "b.example" ],
      "baseUrl": "https://gateway.example/dummy-token-0123456789"
    }
stored:
  .config/deepseek-web-retrieval/config.json: |
    {
      "count": 5,
      "blockedDomains": [
        "example.com"
      ],
      "baseUrl": "https://proxy.example.com"
    }
  .cursor/mcp.json: |
    {
      "mcpServers": {
        "deepseek": {
          "type": "stdio",
          "command": "/opt/dswr/bin/dswr",
          "args": [
            "serve"
          ],
          "env": {
            "DEEPSEEK_API_KEY": "${env:DEEPSEEK_API_KEY}"
          }
        }
      }
    }
  .local/state/dswr/facts.json: |
    {
    "format": 1,
    "folders": ["<HOME>/.cursor", "<HOME>/.local", "<HOME>/.local/state", "<HOME>/.local/state/dswr"],
    "installs": [{"owner": "inventory.yml", "agent": "cursor", "scope": "global", "search": "optional", "fetch": "optional", "shared": false, "integration": "mcp", "servers": ["deepseek"], "rules": [], "needs": [], "launches": {}}],
    "link": null,
    "runtime": false,
    "homes": ["<HOME>", "<HOME>"],
    "files": {
      "<HOME>/.config/deepseek-web-retrieval/config.json": {"syntax": "json", "project": null, "guard": null, "memo": {}, "records": [
        {"module": "key", "path": ["baseUrl"], "value": "https://proxy.example.com", "vaulted": true, "claimants": [["inventory.yml", "cursor", "global", ""]]},
        {"module": "key", "path": ["blockedDomains"], "value": ["example.com"], "vaulted": true, "claimants": [["inventory.yml", "cursor", "global", ""]]},
        {"module": "key", "path": ["count"], "value": 5, "prior": "3", "claimants": [["inventory.yml", "cursor", "global", ""]]}
      ]},
      "<HOME>/.cursor/mcp.json": {"syntax": "json", "project": null, "guard": null, "memo": {"file": true, "notes": [{"path": [], "made": true}, {"path": ["mcpServers"], "made": true}]}, "records": [
        {"module": "key", "path": ["mcpServers", "deepseek"], "value": {"type": "stdio", "command": "/opt/dswr/bin/dswr", "args": ["serve"], "env": {"DEEPSEEK_API_KEY": "${env:DEEPSEEK_API_KEY}"}}, "entry": true, "claimants": [["inventory.yml", "cursor", "global", ""]]}
      ]}
    }}
  .local/state/dswr/replaced-562244072e2b3e4a63564d71: '"https://gateway.example/dummy-token-0123456789"'
  .local/state/dswr/replaced-f817ba6d2f38ff2c84458c3e: '[ "a.example",  "b.example" ]'
