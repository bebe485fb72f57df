# The user edited our block, and the next run reverted it. The user's text is in an edited-* copy.
inventory:
  agents: [codex]
  search: 'off'
  fetch: 'off'
  rules: {testing: Run the tests.}
installs:
- owner: inventory.yml
  agent: codex
  scope: global
  search: 'off'
  fetch: 'off'
  shared: false
  integration: mcp
  servers: []
  rules: [testing]
pending_files: []
private_paths:
- .local/state/dswr
- .local/state/dswr/edited-386117031efd
- .local/state/dswr/facts.json
original:
  .codex/AGENTS.md: |
    # Notes
stored:
  .codex/AGENTS.md: |
    # Notes

    <!-- dswr:testing begin -->
    Run the tests.
    <!-- dswr:testing end -->
  .local/state/dswr/edited-386117031efd: |
    Run only the fast tests.
  .local/state/dswr/facts.json: |
    {
    "format": 1,
    "folders": ["<HOME>/.local", "<HOME>/.local/state", "<HOME>/.local/state/dswr"],
    "installs": [{"owner": "inventory.yml", "agent": "codex", "scope": "global", "search": "off", "fetch": "off", "shared": false, "integration": "mcp", "servers": [], "rules": ["testing"], "needs": [], "launches": {}}],
    "link": null,
    "runtime": false,
    "homes": ["<HOME>", "<HOME>"],
    "files": {
      "<HOME>/.codex/AGENTS.md": {"syntax": "markdown", "project": null, "guard": null, "memo": {}, "records": [
        {"module": "block", "path": ["testing"], "value": "00ecd8c6e2426efd5f4493e47a58811e32a30c403b158c1ad8ce083de7ca69c7", "claimants": [["inventory.yml", "codex", "global", "rule testing"]]}
      ]}
    }}
