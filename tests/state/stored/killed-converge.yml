# SIGKILL during converge --force, between two renames. It left intent.json, a stale run lock, a backup and staged
# files, but no facts.
inventory:
  agents: [cursor]
  search: optional
  fetch: forced
  scopes: [global, ~/project]
installs:
- owner: inventory.yml
  agent: cursor
  scope: ~/project
  search: optional
  fetch: forced
  shared: true
  integration: mcp
  servers: [deepseek]
  rules: [deepseek-fetch]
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
- ~/project/.cursor/cli.json
- ~/project/.cursor/rules/dswr-deepseek-fetch.mdc
private_paths:
- .local/state/dswr
- .local/state/dswr/.facts.json.dswr-17294cfc
- .local/state/dswr/intent.json
- .local/state/dswr/lock.18218.130885.140569341974608
- .local/state/dswr/replaced-0e1f08ad7c45bd7252adb92f
original:
  project/.git/info/exclude: |
    # patterns
  .cursor/mcp.json: |
    {"mcpServers": {"deepseek": {"url": "https://mine.example"}}}
stored:
  .cursor/cli-config.json: |
    {
      "version": 1,
      "editor": {"vimMode": false},
      "permissions": {
        "allow": [],
        "deny": [
          "WebFetch(*)"
        ]
      }
    }
  .cursor/mcp.json: |
    {"mcpServers": {"deepseek": {"type": "stdio", "command": "/opt/dswr/bin/dswr", "args": ["serve"], "env": {"DEEPSEEK_API_KEY": "${env:DEEPSEEK_API_KEY}"}}}}
  .cursor/rules/dswr-deepseek-fetch.mdc: |
    ---
    alwaysApply: true
    ---
    To read a web page, use the `deepseek_fetch` tool. Prefer it to any other tool for fetching pages. Its name may carry a prefix.
  .local/state/dswr/.facts.json.dswr-17294cfc: |
    {
    "format": 1,
    "folders": ["<HOME>/.cursor/rules", "<HOME>/.local", "<HOME>/.local/state", "<HOME>/.local/state/dswr"],
    "installs": [{"owner": "inventory.yml", "agent": "cursor", "scope": "<HOME>/project", "search": "optional", "fetch": "forced", "shared": true, "integration": "mcp", "servers": ["deepseek"], "rules": ["deepseek-fetch"], "needs": [], "launches": {}}, {"owner": "inventory.yml", "agent": "cursor", "scope": "global", "search": "optional", "fetch": "forced", "shared": false, "integration": "mcp", "servers": ["deepseek"], "rules": ["deepseek-fetch"], "needs": [], "launches": {}}],
    "link": null,
    "runtime": false,
    "homes": ["<HOME>", "<HOME>"],
    "files": {
      "<HOME>/.cursor/cli-config.json": {"syntax": "json", "project": null, "guard": null, "seed": "{\n  \"version\": 1,\n  \"editor\": {\"vimMode\": false},\n  \"permissions\": {\n    \"allow\": [],\n    \"deny\": []\n  }\n}\n", "memo": {}, "records": [
        {"module": "item", "path": ["permissions", "deny"], "value": "WebFetch(*)", "member": "\"WebFetch(*)\"", "claimants": [["inventory.yml", "cursor", "global", ""]]}
      ]},
      "<HOME>/.cursor/mcp.json": {"syntax": "json", "project": null, "guard": null, "memo": {}, "records": [
        {"module": "key", "path": ["mcpServers", "deepseek"], "value": {"type": "stdio", "command": "/opt/dswr/bin/dswr", "args": ["serve"], "env": {"DEEPSEEK_API_KEY": "${env:DEEPSEEK_API_KEY}"}}, "entry": true, "vaulted": true, "claimants": [["inventory.yml", "cursor", "global", ""]]}
      ]},
      "<HOME>/.cursor/rules/dswr-deepseek-fetch.mdc": {"syntax": "text", "project": null, "guard": null, "memo": {}, "records": [
        {"module": "file", "path": [], "value": "bc5143f7fa7a68d4f6bdba9ed9fd403a6989b4bb9b06a7cf52534865d4f5bbc5", "claimants": [["inventory.yml", "cursor", "global", ""]]}
      ]}
    }}
  .local/state/dswr/intent.json: '{"format": 1, "token": "17294cfc", "writes": [["<HOME>/.local/state/dswr/replaced-0e1f08ad7c45bd7252adb92f", null, "d713c9af44bad8dc4b34ca3a5d2d808d2ed6bafdfb259b42e2caa0290b806ca0", null], ["<HOME>/.cursor/mcp.json", "f90ceb579f93dca61689c18371406d0940b101b826b60e0aaf92cc8b23d82ceb", "49fcd670d3f724d35faa7e08ecce0408bc393b4c9ff865b23f3176338f529c7d", null], ["<HOME>/project/.cursor/mcp.json", null, "eceebb498e4ae7b612bff35e6f9411bd2e1012149d96473ef55791f2adeac392", null], ["<HOME>/.cursor/cli-config.json", null, "b694c56652e31966bca978965548cc98d7f3604044f06c5ccf2bf2904c64b67f", null], ["<HOME>/.cursor/rules/dswr-deepseek-fetch.mdc", null, "bc5143f7fa7a68d4f6bdba9ed9fd403a6989b4bb9b06a7cf52534865d4f5bbc5", null], ["<HOME>/project/.cursor/cli.json", null, "4df1581e135994d49bcaf60aa560d8c625b035dac47e65810d27bb903d080f0c", null], ["<HOME>/project/.cursor/rules/dswr-deepseek-fetch.mdc", null, "bc5143f7fa7a68d4f6bdba9ed9fd403a6989b4bb9b06a7cf52534865d4f5bbc5", null], ["<HOME>/project/.dswr.lock", null, "d8fc32306c879c12fb921bd6ea064dc21530a3478fc0f9b30fb3b184138f4b46", null], ["<HOME>/.local/state/dswr/facts.json", null, "<FACTS_DIGEST>", null]], "ledgers": [[null, null, {"format": 1, "files": {"<HOME>/.cursor/cli-config.json": {"syntax": "json", "project": null, "guard": null, "seed": "{\n  \"version\": 1,\n  \"editor\": {\"vimMode\": false},\n  \"permissions\": {\n    \"allow\": [],\n    \"deny\": []\n  }\n}\n", "memo": {}, "records": [{"module": "item", "path": ["permissions", "deny"], "value": "WebFetch(*)", "member": "\"WebFetch(*)\"", "claimants": [["inventory.yml", "cursor", "global", ""]]}]}, "<HOME>/.cursor/mcp.json": {"syntax": "json", "project": null, "guard": null, "memo": {}, "records": [{"module": "key", "path": ["mcpServers", "deepseek"], "value": {"type": "stdio", "command": "/opt/dswr/bin/dswr", "args": ["serve"], "env": {"DEEPSEEK_API_KEY": "${env:DEEPSEEK_API_KEY}"}}, "entry": true, "vaulted": true, "claimants": [["inventory.yml", "cursor", "global", ""]]}]}, "<HOME>/.cursor/rules/dswr-deepseek-fetch.mdc": {"syntax": "text", "project": null, "guard": null, "memo": {}, "records": [{"module": "file", "path": [], "value": "bc5143f7fa7a68d4f6bdba9ed9fd403a6989b4bb9b06a7cf52534865d4f5bbc5", "claimants": [["inventory.yml", "cursor", "global", ""]]}]}}, "folders": ["<HOME>/.cursor/rules", "<HOME>/.local", "<HOME>/.local/state", "<HOME>/.local/state/dswr"], "installs": [{"owner": "inventory.yml", "agent": "cursor", "scope": "<HOME>/project", "search": "optional", "fetch": "forced", "shared": true, "integration": "mcp", "servers": ["deepseek"], "rules": ["deepseek-fetch"], "needs": [], "launches": {}}, {"owner": "inventory.yml", "agent": "cursor", "scope": "global", "search": "optional", "fetch": "forced", "shared": false, "integration": "mcp", "servers": ["deepseek"], "rules": ["deepseek-fetch"], "needs": [], "launches": {}}], "link": null, "runtime": false, "homes": ["<HOME>", "<HOME>"]}], ["<HOME>/project", null, {"format": 1, "files": {".cursor/cli.json": {"syntax": "json", "seed": "{\n  \"permissions\": {\n    \"allow\": [],\n    \"deny\": []\n  }\n}\n", "memo": {}, "records": [{"module": "item", "path": ["permissions", "deny"], "value": "WebFetch(*)", "member": "\"WebFetch(*)\"", "claimants": [["inventory.yml", "cursor", ".", ""]]}]}, ".cursor/mcp.json": {"syntax": "json", "memo": {"file": true, "notes": [{"path": [], "made": true}, {"path": ["mcpServers"], "made": true}]}, "records": [{"module": "key", "path": ["mcpServers", "deepseek"], "value": {"type": "stdio", "command": "/opt/dswr/bin/dswr", "args": ["serve"], "env": {"DEEPSEEK_API_KEY": "${env:DEEPSEEK_API_KEY}"}}, "entry": true, "claimants": [["inventory.yml", "cursor", ".", ""]]}]}, ".cursor/rules/dswr-deepseek-fetch.mdc": {"syntax": "text", "memo": {}, "records": [{"module": "file", "path": [], "value": "bc5143f7fa7a68d4f6bdba9ed9fd403a6989b4bb9b06a7cf52534865d4f5bbc5", "claimants": [["inventory.yml", "cursor", ".", ""]]}]}}, "folders": [".cursor", ".cursor/rules"], "tiers": [["inventory.yml", "cursor", "optional", "forced"]]}]], "folders": ["<HOME>/.cursor/rules", "<HOME>/.local", "<HOME>/.local/state", "<HOME>/.local/state/dswr", "<HOME>/project/.cursor", "<HOME>/project/.cursor/rules"], "vault": ["<HOME>/.local/state/dswr/replaced-0e1f08ad7c45bd7252adb92f"]}'
  .local/state/dswr/lock.18218.130885.140569341974608: ''
  .local/state/dswr/replaced-0e1f08ad7c45bd7252adb92f: '{"url": "https://mine.example"}'
  project/..dswr.lock.dswr-17294cfc: |
    {
    "format": 1,
    "folders": [".cursor", ".cursor/rules"],
    "tiers": [["inventory.yml", "cursor", "optional", "forced"]],
    "files": {
      ".cursor/cli.json": {"syntax": "json", "seed": "{\n  \"permissions\": {\n    \"allow\": [],\n    \"deny\": []\n  }\n}\n", "memo": {}, "records": [
        {"module": "item", "path": ["permissions", "deny"], "value": "WebFetch(*)", "member": "\"WebFetch(*)\"", "claimants": [["inventory.yml", "cursor", ".", ""]]}
      ]},
      ".cursor/mcp.json": {"syntax": "json", "memo": {"file": true, "notes": [{"path": [], "made": true}, {"path": ["mcpServers"], "made": true}]}, "records": [
        {"module": "key", "path": ["mcpServers", "deepseek"], "value": {"type": "stdio", "command": "/opt/dswr/bin/dswr", "args": ["serve"], "env": {"DEEPSEEK_API_KEY": "${env:DEEPSEEK_API_KEY}"}}, "entry": true, "claimants": [["inventory.yml", "cursor", ".", ""]]}
      ]},
      ".cursor/rules/dswr-deepseek-fetch.mdc": {"syntax": "text", "memo": {}, "records": [
        {"module": "file", "path": [], "value": "bc5143f7fa7a68d4f6bdba9ed9fd403a6989b4bb9b06a7cf52534865d4f5bbc5", "claimants": [["inventory.yml", "cursor", ".", ""]]}
      ]}
    }}
  project/.cursor/.cli.json.dswr-17294cfc: |
    {
      "permissions": {
        "allow": [],
        "deny": [
          "WebFetch(*)"
        ]
      }
    }
  project/.cursor/mcp.json: |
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
  project/.cursor/rules/.dswr-deepseek-fetch.mdc.dswr-17294cfc: |
    ---
    alwaysApply: true
    ---
    To read a web page, use the `deepseek_fetch` tool. Prefer it to any other tool for fetching pages. Its name may carry a prefix.
