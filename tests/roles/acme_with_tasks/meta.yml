agent: Acme
dependencies: [common/deepseek]
variables: [ACME_HOME]
detect:
  commands: [acme]
  paths: ["{{ folder }}"]
files:
  config:
    syntax: json
    tolerates: [comments]
    global: "{{ folder }}/config.json"
    project: .acme.json
  notes:
    syntax: markdown
    global: "{{ folder }}/ACME.md"
    project: ACME.md
servers:
  - {file: config, path: [servers]}
fields: {env_vars: true}  # Acme's servers inherit its environment
vars:
  folder: "{{ env.ACME_HOME or '~/.acme' }}"
