# SIGKILL during uninstall, before its last config file was renamed. The facts still list what was already removed.
inventory:
  agents: [cursor]
  search: optional
  fetch: forced
  scopes: [global]
installs:
- owner: inventory.yml
  agent: cursor
  scope: global
  search: optional
  fetch: forced
  shared: false
  integration: mcp
  servers: [deepseek]
  rules: [deepseek-fetch]
pending_files:
- ~/.cursor/cli-config.json
- ~/.cursor/rules/dswr-deepseek-fetch.mdc
private_paths:
- .local/state/dswr
- .local/state/dswr/facts.json
- .local/state/dswr/intent.json
- .local/state/dswr/lock.18223.130898.140569342054864
original:
  .cursor/mcp.json: |
    {"mcpServers": {}}
  .cursor/rules/mine.mdc: |
    My own rule.
stored:
  .cursor/.mcp.json.dswr-b274fd00: |
    {"mcpServers": {}}
  .cursor/mcp.json: |
    {"mcpServers": {"deepseek": {"type": "stdio", "command": "/opt/dswr/bin/dswr", "args": ["serve"], "env": {"DEEPSEEK_API_KEY": "${env:DEEPSEEK_API_KEY}"}}}}
  .local/state/dswr/facts.json: |
    {
    "format": 1,
    "folders": ["<HOME>/.local", "<HOME>/.local/state", "<HOME>/.local/state/dswr"],
    "installs": [{"owner": "inventory.yml", "agent": "cursor", "scope": "global", "search": "optional", "fetch": "forced", "shared": false, "integration": "mcp", "servers": ["deepseek"], "rules": ["deepseek-fetch"], "needs": [], "launches": {}}],
    "link": null,
    "runtime": false,
    "homes": ["<HOME>", "<HOME>"],
    "files": {
      "<HOME>/.cursor/cli-config.json": {"syntax": "json", "project": null, "guard": null, "seed": "{\n  \"version\": 1,\n  \"editor\": {\"vimMode\": false},\n  \"permissions\": {\n    \"allow\": [],\n    \"deny\": []\n  }\n}\n", "memo": {}, "records": [
        {"module": "item", "path": ["permissions", "deny"], "value": "WebFetch(*)", "member": "\"WebFetch(*)\"", "claimants": [["inventory.yml", "cursor", "global", ""]]}
      ]},
      "<HOME>/.cursor/mcp.json": {"syntax": "json", "project": null, "guard": null, "memo": {}, "records": [
        {"module": "key", "path": ["mcpServers", "deepseek"], "value": {"type": "stdio", "command": "/opt/dswr/bin/dswr", "args": ["serve"], "env": {"DEEPSEEK_API_KEY": "${env:DEEPSEEK_API_KEY}"}}, "entry": true, "claimants": [["inventory.yml", "cursor", "global", ""]]}
      ]},
      "<HOME>/.cursor/rules/dswr-deepseek-fetch.mdc": {"syntax": "text", "project": null, "guard": null, "memo": {}, "records": [
        {"module": "file", "path": [], "value": "bc5143f7fa7a68d4f6bdba9ed9fd403a6989b4bb9b06a7cf52534865d4f5bbc5", "claimants": [["inventory.yml", "cursor", "global", ""]]}
      ]}
    }}
  .local/state/dswr/intent.json: '{"format": 1, "token": "b274fd00", "writes": [["<HOME>/.cursor/cli-config.json", "b694c56652e31966bca978965548cc98d7f3604044f06c5ccf2bf2904c64b67f", null, null], ["<HOME>/.cursor/rules/dswr-deepseek-fetch.mdc", "bc5143f7fa7a68d4f6bdba9ed9fd403a6989b4bb9b06a7cf52534865d4f5bbc5", null, null], ["<HOME>/.cursor/mcp.json", "49fcd670d3f724d35faa7e08ecce0408bc393b4c9ff865b23f3176338f529c7d", "372a7f8c1e988f58480012e741582e13bb1c9c2b2611432f365ae132f519cfe5", null], ["<HOME>/.local/state/dswr/facts.json", "<FACTS_DIGEST>", null, null]], "ledgers": [[null, {"format": 1, "folders": ["<HOME>/.local", "<HOME>/.local/state", "<HOME>/.local/state/dswr"], "installs": [{"owner": "inventory.yml", "agent": "cursor", "scope": "global", "search": "optional", "fetch": "forced", "shared": false, "integration": "mcp", "servers": ["deepseek"], "rules": ["deepseek-fetch"], "needs": [], "launches": {}}], "link": null, "runtime": false, "homes": ["<HOME>", "<HOME>"], "files": {"<HOME>/.cursor/cli-config.json": {"syntax": "json", "project": null, "guard": null, "seed": "{\n  \"version\": 1,\n  \"editor\": {\"vimMode\": false},\n  \"permissions\": {\n    \"allow\": [],\n    \"deny\": []\n  }\n}\n", "memo": {}, "records": [{"module": "item", "path": ["permissions", "deny"], "value": "WebFetch(*)", "member": "\"WebFetch(*)\"", "claimants": [["inventory.yml", "cursor", "global", ""]]}]}, "<HOME>/.cursor/mcp.json": {"syntax": "json", "project": null, "guard": null, "memo": {}, "records": [{"module": "key", "path": ["mcpServers", "deepseek"], "value": {"type": "stdio", "command": "/opt/dswr/bin/dswr", "args": ["serve"], "env": {"DEEPSEEK_API_KEY": "${env:DEEPSEEK_API_KEY}"}}, "entry": true, "claimants": [["inventory.yml", "cursor", "global", ""]]}]}, "<HOME>/.cursor/rules/dswr-deepseek-fetch.mdc": {"syntax": "text", "project": null, "guard": null, "memo": {}, "records": [{"module": "file", "path": [], "value": "bc5143f7fa7a68d4f6bdba9ed9fd403a6989b4bb9b06a7cf52534865d4f5bbc5", "claimants": [["inventory.yml", "cursor", "global", ""]]}]}}}, null]], "folders": ["<HOME>/.local", "<HOME>/.local/state", "<HOME>/.local/state/dswr"], "vault": []}'
  .local/state/dswr/lock.18223.130898.140569342054864: ''
