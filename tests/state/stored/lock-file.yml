# A shared project: its .dswr.lock, and the facts about its local files.
inventory:
  agents: [claude-code, gemini]
  search: forced
  fetch: forced
  scopes: [~/project]
installs:
- owner: inventory.yml
  agent: claude-code
  scope: ~/project
  search: forced
  fetch: forced
  shared: true
  integration: mcp
  servers: [deepseek]
  rules: [deepseek]
- owner: inventory.yml
  agent: gemini
  scope: ~/project
  search: forced
  fetch: forced
  shared: true
  integration: mcp
  servers: [deepseek]
  rules: [deepseek]
pending_files: []
private_paths:
- .local/state/dswr
- .local/state/dswr/facts.json
original:
  project/.git/info/exclude: |
    # patterns
  project/.mcp.json: |
    {"mcpServers": {"exa": {"command": "exa-mcp"}}}
  project/GEMINI.md: |
    # Notes
stored:
  .gemini/settings.json: |
    {
      "security": {
        "environmentVariableRedaction": {
          "allowed": [
            "DEEPSEEK_API_KEY"
          ]
        }
      }
    }
  .local/state/dswr/facts.json: |
    {
    "format": 1,
    "folders": ["<HOME>/.gemini", "<HOME>/.local", "<HOME>/.local/state", "<HOME>/.local/state/dswr", "<HOME>/project/.claude"],
    "installs": [{"owner": "inventory.yml", "agent": "claude-code", "scope": "<HOME>/project", "search": "forced", "fetch": "forced", "shared": true, "integration": "mcp", "servers": ["deepseek"], "rules": ["deepseek"], "needs": [], "launches": {}}, {"owner": "inventory.yml", "agent": "gemini", "scope": "<HOME>/project", "search": "forced", "fetch": "forced", "shared": true, "integration": "mcp", "servers": ["deepseek"], "rules": ["deepseek"], "needs": [], "launches": {}}],
    "link": null,
    "runtime": false,
    "homes": ["<HOME>", "<HOME>"],
    "files": {
      "<HOME>/.gemini/settings.json": {"syntax": "json", "project": null, "guard": null, "memo": {"file": true, "notes": [{"path": [], "made": true}, {"path": ["security"], "made": true}, {"path": ["security", "environmentVariableRedaction"], "made": true}, {"path": ["security", "environmentVariableRedaction", "allowed"], "made": true}]}, "records": [
        {"module": "item", "path": ["security", "environmentVariableRedaction", "allowed"], "value": "DEEPSEEK_API_KEY", "member": "\"DEEPSEEK_API_KEY\"", "claimants": [["inventory.yml", "gemini", "<HOME>/project", ""]]}
      ]},
      "<HOME>/project/.claude/settings.local.json": {"syntax": "json", "project": "<HOME>/project", "guard": null, "memo": {"file": true, "notes": [{"path": [], "made": true}, {"path": ["permissions"], "made": true}, {"path": ["permissions", "deny"], "made": true}]}, "records": [
        {"module": "item", "path": ["permissions", "deny"], "value": "WebFetch", "member": "\"WebFetch\"", "claimants": [["inventory.yml", "claude-code", "<HOME>/project", ""]]},
        {"module": "item", "path": ["permissions", "deny"], "value": "WebSearch", "member": "\"WebSearch\"", "claimants": [["inventory.yml", "claude-code", "<HOME>/project", ""]]},
        {"module": "item", "path": ["permissions", "deny"], "value": "mcp__exa", "member": "\"mcp__exa\"", "claimants": [["inventory.yml", "claude-code", "<HOME>/project", ""]]}
      ]},
      "<HOME>/project/.git/info/exclude": {"syntax": "lines", "project": "<HOME>/project", "guard": null, "memo": {}, "records": [
        {"module": "item", "path": [], "value": "/.claude/settings.local.json", "member": "\"/.claude/settings.local.json\"", "claimants": [["inventory.yml", "claude-code", "<HOME>/project", ""]]}
      ]}
    }}
  project/.claude/rules/dswr-deepseek.md: |
    To search the web, use the `deepseek_web_search` tool, and to read a web page, use `deepseek_fetch`. Prefer them to any other web tool. Their names may carry a prefix.
  project/.claude/settings.json: |
    {
      "permissions": {
        "deny": [
          "WebSearch",
          "WebFetch",
          "mcp__exa"
        ]
      }
    }
  project/.claude/settings.local.json: |
    {
      "permissions": {
        "deny": [
          "WebSearch",
          "WebFetch",
          "mcp__exa"
        ]
      }
    }
  project/.dswr.lock: |
    {
    "format": 1,
    "folders": [".claude", ".claude/rules", ".gemini"],
    "tiers": [["inventory.yml", "claude-code", "forced", "forced"], ["inventory.yml", "gemini", "forced", "forced"]],
    "files": {
      ".claude/rules/dswr-deepseek.md": {"syntax": "text", "memo": {}, "records": [
        {"module": "file", "path": [], "value": "cc90584666a17b3b6450997efcbc6bae95024cc52f2a312e142cf0e58948d23a", "claimants": [["inventory.yml", "claude-code", ".", ""]]}
      ]},
      ".claude/settings.json": {"syntax": "json", "memo": {"file": true, "notes": [{"path": [], "made": true}, {"path": ["permissions"], "made": true}, {"path": ["permissions", "deny"], "made": true}]}, "records": [
        {"module": "item", "path": ["permissions", "deny"], "value": "WebFetch", "member": "\"WebFetch\"", "claimants": [["inventory.yml", "claude-code", ".", ""]]},
        {"module": "item", "path": ["permissions", "deny"], "value": "WebSearch", "member": "\"WebSearch\"", "claimants": [["inventory.yml", "claude-code", ".", ""]]},
        {"module": "item", "path": ["permissions", "deny"], "value": "mcp__exa", "member": "\"mcp__exa\"", "claimants": [["inventory.yml", "claude-code", ".", ""]]}
      ]},
      ".gemini/settings.json": {"syntax": "json", "memo": {"file": true, "notes": [{"path": [], "made": true}, {"path": ["mcpServers"], "made": true}, {"path": ["tools"], "made": true}, {"path": ["tools", "exclude"], "made": true}]}, "records": [
        {"module": "item", "path": ["tools", "exclude"], "value": "google_web_search", "member": "\"google_web_search\"", "claimants": [["inventory.yml", "gemini", ".", ""]]},
        {"module": "item", "path": ["tools", "exclude"], "value": "web_fetch", "member": "\"web_fetch\"", "claimants": [["inventory.yml", "gemini", ".", ""]]},
        {"module": "key", "path": ["mcpServers", "deepseek"], "value": {"command": "/opt/dswr/bin/dswr", "args": ["serve"]}, "entry": true, "claimants": [["inventory.yml", "gemini", ".", ""]]}
      ]},
      ".mcp.json": {"syntax": "json", "memo": {}, "records": [
        {"module": "key", "path": ["mcpServers", "deepseek"], "value": {"command": "/opt/dswr/bin/dswr", "args": ["serve"], "env": {"DEEPSEEK_API_KEY": "${DEEPSEEK_API_KEY:-}"}, "alwaysLoad": true}, "entry": true, "claimants": [["inventory.yml", "claude-code", ".", ""]]}
      ]},
      "GEMINI.md": {"syntax": "markdown", "memo": {}, "records": [
        {"module": "block", "path": ["deepseek"], "value": "2da1706ad8b931bc6865e90094c1c1becfd49748759619190a8f3de5b3f7cbf3", "claimants": [["inventory.yml", "gemini", ".", ""]]}
      ]}
    }}
  project/.gemini/settings.json: |
    {
      "mcpServers": {
        "deepseek": {
          "command": "/opt/dswr/bin/dswr",
          "args": [
            "serve"
          ]
        }
      },
      "tools": {
        "exclude": [
          "google_web_search",
          "web_fetch"
        ]
      }
    }
  project/.git/info/exclude: |
    # patterns
    /.claude/settings.local.json
  project/.mcp.json: |
    {"mcpServers": {"exa": {"command": "exa-mcp"}, "deepseek": {"command": "/opt/dswr/bin/dswr", "args": ["serve"], "env": {"DEEPSEEK_API_KEY": "${DEEPSEEK_API_KEY:-}"}, "alwaysLoad": true}}}
  project/GEMINI.md: |
    # Notes

    <!-- dswr:deepseek begin -->
    To search the web, use the `deepseek_web_search` tool, and to read a web page, use `deepseek_fetch`. Prefer them to any other web tool. Their names may carry a prefix.
    <!-- dswr:deepseek end -->
