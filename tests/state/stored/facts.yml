# The facts of the global scope and an unshared project, with a key, a list item, a block and a whole file, in JSON,
# TOML, YAML and Markdown.
inventory:
  agents: [claude-code, codex, continue]
  search: 'off'
  fetch: 'off'
  scopes:
  - global
  - path: ~/project
    shared: false
    agents: [claude-code]
  servers:
    github:
      command: gh-mcp
      disabled_tools: [delete]
  rules: {testing: Run the tests.}
installs:
- owner: inventory.yml
  agent: claude-code
  scope: ~/project
  search: 'off'
  fetch: 'off'
  shared: false
  integration: mcp
  servers: [github]
  rules: [testing]
- owner: inventory.yml
  agent: claude-code
  scope: global
  search: 'off'
  fetch: 'off'
  shared: false
  integration: mcp
  servers: [github]
  rules: [testing]
- owner: inventory.yml
  agent: codex
  scope: global
  search: 'off'
  fetch: 'off'
  shared: false
  integration: mcp
  servers: [github]
  rules: [testing]
- owner: inventory.yml
  agent: continue
  scope: global
  search: 'off'
  fetch: 'off'
  shared: false
  integration: mcp
  servers: [github]
  rules: [testing]
pending_files: []
private_paths:
- .local/state/dswr
- .local/state/dswr/facts.json
original:
  project/.git/info/exclude: |
    # patterns
  .claude.json: |
    { }
  .codex/config.toml: |
    # My settings
    [mcp_servers.github]
    command = 'gh-mcp'
  .codex/AGENTS.md: '# No final newline'
  .continue/config.yaml: |
    name: mine  # keep this comment
    mcpServers: []
stored:
  .claude.json: |
    {
      "mcpServers": {
        "github": {
          "command": "gh-mcp",
          "alwaysLoad": true
        }
      },
      "projects": {
        "<HOME>/project": {
          "mcpServers": {
            "github": {
              "command": "gh-mcp",
              "alwaysLoad": true
            }
          }
        }
      }
    }
  .claude/rules/dswr-testing.md: |
    Run the tests.
  .claude/settings.json: |
    {
      "permissions": {
        "deny": [
          "mcp__github__delete"
        ]
      }
    }
  .codex/AGENTS.md: |
    # No final newline

    <!-- dswr:testing begin -->
    Run the tests.
    <!-- dswr:testing end -->
  .codex/config.toml: |
    mcp_optional_startup_grace_ms = 10000
    # My settings
    [mcp_servers.github]
    command = 'gh-mcp'
    disabled_tools = ["delete"]
    omit_tools_from = ["deferred"]
  .continue/config.yaml: |
    name: mine  # keep this comment
    mcpServers:
      - name: github
        command: gh-mcp
  .continue/permissions.yaml: |
    exclude:
      - delete
  .continue/rules/dswr-testing.md: |
    ---
    alwaysApply: true
    ---
    Run the tests.
  .local/state/dswr/facts.json: |
    {
    "format": 1,
    "folders": ["<HOME>/.claude", "<HOME>/.claude/rules", "<HOME>/.continue/rules", "<HOME>/.local", "<HOME>/.local/state", "<HOME>/.local/state/dswr", "<HOME>/project/.claude", "<HOME>/project/.claude/rules"],
    "installs": [{"owner": "inventory.yml", "agent": "claude-code", "scope": "<HOME>/project", "search": "off", "fetch": "off", "shared": false, "integration": "mcp", "servers": ["github"], "rules": ["testing"], "needs": [], "launches": {}}, {"owner": "inventory.yml", "agent": "claude-code", "scope": "global", "search": "off", "fetch": "off", "shared": false, "integration": "mcp", "servers": ["github"], "rules": ["testing"], "needs": [], "launches": {}}, {"owner": "inventory.yml", "agent": "codex", "scope": "global", "search": "off", "fetch": "off", "shared": false, "integration": "mcp", "servers": ["github"], "rules": ["testing"], "needs": [], "launches": {}}, {"owner": "inventory.yml", "agent": "continue", "scope": "global", "search": "off", "fetch": "off", "shared": false, "integration": "mcp", "servers": ["github"], "rules": ["testing"], "needs": [], "launches": {}}],
    "link": null,
    "runtime": false,
    "homes": ["<HOME>", "<HOME>"],
    "files": {
      "<HOME>/.claude.json": {"syntax": "json", "project": null, "guard": "<HOME>/.claude.json.lock", "memo": {"notes": [{"path": [], "gap": " "}, {"path": ["mcpServers"], "made": true}, {"path": ["projects"], "made": true}, {"path": ["projects", "<HOME>/project"], "made": true}, {"path": ["projects", "<HOME>/project", "mcpServers"], "made": true}]}, "records": [
        {"module": "key", "path": ["mcpServers", "github"], "value": {"command": "gh-mcp", "alwaysLoad": true}, "entry": true, "claimants": [["inventory.yml", "claude-code", "global", "server github"]]},
        {"module": "key", "path": ["projects", "<HOME>/project", "mcpServers", "github"], "value": {"command": "gh-mcp", "alwaysLoad": true}, "entry": true, "claimants": [["inventory.yml", "claude-code", "<HOME>/project", "server github"]]}
      ]},
      "<HOME>/.claude/rules/dswr-testing.md": {"syntax": "text", "project": null, "guard": null, "memo": {}, "records": [
        {"module": "file", "path": [], "value": "f86d6e98791303218361ab75cdd635cd7ccf10b75742205ce1d7a63f6e298cfe", "claimants": [["inventory.yml", "claude-code", "global", "rule testing"]]}
      ]},
      "<HOME>/.claude/settings.json": {"syntax": "json", "project": null, "guard": null, "memo": {"file": true, "notes": [{"path": [], "made": true}, {"path": ["permissions"], "made": true}, {"path": ["permissions", "deny"], "made": true}]}, "records": [
        {"module": "item", "path": ["permissions", "deny"], "value": "mcp__github__delete", "member": "\"mcp__github__delete\"", "claimants": [["inventory.yml", "claude-code", "global", "server github"]]}
      ]},
      "<HOME>/.codex/AGENTS.md": {"syntax": "markdown", "project": null, "guard": null, "memo": {"unended": 1}, "records": [
        {"module": "block", "path": ["testing"], "value": "00ecd8c6e2426efd5f4493e47a58811e32a30c403b158c1ad8ce083de7ca69c7", "claimants": [["inventory.yml", "codex", "global", "rule testing"]]}
      ]},
      "<HOME>/.codex/config.toml": {"syntax": "toml", "project": null, "guard": null, "memo": {}, "records": [
        {"module": "key", "path": ["mcp_optional_startup_grace_ms"], "value": 10000, "claimants": [["inventory.yml", "codex", "global", ""]]},
        {"module": "key", "path": ["mcp_servers", "github"], "value": ["delete"], "inner": ["disabled_tools"], "claimants": [["inventory.yml", "codex", "global", "server github"]]},
        {"module": "key", "path": ["mcp_servers", "github"], "value": ["deferred"], "inner": ["omit_tools_from"], "claimants": [["inventory.yml", "codex", "global", "server github"]]}
      ]},
      "<HOME>/.continue/config.yaml": {"syntax": "yaml", "project": null, "guard": null, "memo": {"notes": [{"path": ["mcpServers"], "was": " []"}]}, "records": [
        {"module": "item", "path": ["mcpServers"], "value": {"name": "github", "command": "gh-mcp"}, "member": "\"github\"", "field": "name", "entry": true, "claimants": [["inventory.yml", "continue", "global", "server github"]]}
      ]},
      "<HOME>/.continue/permissions.yaml": {"syntax": "yaml", "project": null, "guard": null, "memo": {"file": true, "notes": [{"path": ["exclude"], "made": true}]}, "records": [
        {"module": "item", "path": ["exclude"], "value": "delete", "member": "\"delete\"", "claimants": [["inventory.yml", "continue", "global", "server github"]]}
      ]},
      "<HOME>/.continue/rules/dswr-testing.md": {"syntax": "text", "project": null, "guard": null, "memo": {}, "records": [
        {"module": "file", "path": [], "value": "6866cdb62f597accf47d5dd2c0f0e7370d8e1070cf6779d96548ebf09727ee31", "claimants": [["inventory.yml", "continue", "global", "rule testing"]]}
      ]},
      "<HOME>/project/.claude/rules/dswr-testing.local.md": {"syntax": "text", "project": "<HOME>/project", "guard": null, "memo": {}, "records": [
        {"module": "file", "path": [], "value": "f86d6e98791303218361ab75cdd635cd7ccf10b75742205ce1d7a63f6e298cfe", "claimants": [["inventory.yml", "claude-code", "<HOME>/project", "rule testing"]]}
      ]},
      "<HOME>/project/.claude/settings.local.json": {"syntax": "json", "project": "<HOME>/project", "guard": null, "memo": {"file": true, "notes": [{"path": [], "made": true}, {"path": ["permissions"], "made": true}, {"path": ["permissions", "deny"], "made": true}]}, "records": [
        {"module": "item", "path": ["permissions", "deny"], "value": "mcp__github__delete", "member": "\"mcp__github__delete\"", "claimants": [["inventory.yml", "claude-code", "<HOME>/project", "server github"]]}
      ]},
      "<HOME>/project/.git/info/exclude": {"syntax": "lines", "project": "<HOME>/project", "guard": null, "memo": {}, "records": [
        {"module": "item", "path": [], "value": "/.claude/rules/dswr-testing.local.md", "member": "\"/.claude/rules/dswr-testing.local.md\"", "claimants": [["inventory.yml", "claude-code", "<HOME>/project", "rule testing"]]},
        {"module": "item", "path": [], "value": "/.claude/settings.local.json", "member": "\"/.claude/settings.local.json\"", "claimants": [["inventory.yml", "claude-code", "<HOME>/project", "server github"]]}
      ]}
    }}
  project/.claude/rules/dswr-testing.local.md: |
    Run the tests.
  project/.claude/settings.local.json: |
    {
      "permissions": {
        "deny": [
          "mcp__github__delete"
        ]
      }
    }
  project/.git/info/exclude: |
    # patterns
    /.claude/settings.local.json
    /.claude/rules/dswr-testing.local.md
