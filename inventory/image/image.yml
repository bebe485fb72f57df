# Root converges the account "dev" during an image build. It sets no API key, so no layer contains one.
all:
  hosts:
    localhost: {ansible_connection: local, ansible_become: true, ansible_become_user: dev}
  vars:
    dswr_agents: [claude-code, codex]
    dswr_search: forced
    dswr_fetch: forced
    dswr_allow_tools: true
