# Put this in the root of a project. Commit it with the files that the plan marks "commit", and with .dswr.lock.
all:
  hosts:
    localhost: {ansible_connection: local}
  vars:
    dswr_agents: [claude-code, codex]
    dswr_scopes: [.]
    # Each clone provides its own dswr, so the drift check compares only committed files.
    dswr_server_command: [dswr, serve]
    dswr_rules:
      testing: Run the tests before you commit.
