# Claude Code and Codex on this machine search and fetch through DeepSeek, and through nothing else.
all:
  hosts:
    localhost: {ansible_connection: local}
  vars:
    dswr_agents: [claude-code, codex]
    dswr_search: forced
    dswr_fetch: forced
