# dswr converge inventory/fleet.yml --check
all:
  vars:
    dswr_search: forced
    dswr_fetch: forced
    dswr_rules:
      testing: Run the tests before you commit.
  children:
    # Over ssh, with the key from the controller's DEEPSEEK_API_KEY.
    workstations:
      hosts:
        dev[01:20].example.com:
      vars:
        ansible_user: dev
        dswr_agents: [claude-code, codex]
        dswr_api_key_env: DEEPSEEK_API_KEY
    # Converge an account other than the login user. Headless runs cannot ask for approval of a tool call.
    builders:
      hosts:
        build[1:2].example.com:
      vars:
        ansible_user: admin
        ansible_become: true
        ansible_become_user: ci
        dswr_agents: [codex]
        dswr_allow_tools: true
    containers:
      hosts:
        devbox: {ansible_connection: docker, ansible_user: dev}
      vars:
        dswr_agents: [claude-code]
    # Laptops converge themselves with `--local --as laptops`, so none is listed. dswr detects their agents.
    laptops:
      vars:
        dswr_search: preferred
        dswr_fetch: preferred
