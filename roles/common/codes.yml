# The meaning of each `code` in the tasks of the built-in roles. The manual's table is generated from this file.
api-key-missing: A tier is forced, but the machine has no visible API key.
api-key-not-compared: The variable in `dswr_api_key_env` is unset, so the key file was not compared.
capability-missing: The inventory has a server or a rule, but the role does not declare that capability.
competitor-in-inventory: The inventory has a web-capable server for an agent that has a forced tier.
competitor-in-user-config: A forced project cannot disable a web-capable server in the user's configuration.
competitor-of-other-owner: A forced tier would disable a server that another owner manages.
competitor-switch-missing: A tier is forced, but dswr cannot disable a web-capable server or package of the agent.
config-missing: The agent's config file is missing or empty, and dswr must not create it.
conflicting-rule: A line in the user's rules may make the model prefer another web tool.
delegation-data-location: Delegated code is sent to DeepSeek's API.
denial-overridden: A policy, a setting or a later rule would keep a built-in web tool enabled.
extension-tools-hidden: A forced tier hides the web tools of the agent's other extensions.
forced-billing: DeepSeek bills each call of a forced tool.
forced-conditional: A flag or a project's setting can enable the built-in tool again.
forced-fetch-limits: A forced fetch cannot reach some kinds of pages.
forced-globally: A project has a lower tier than the one that the global scope forces.
forced-in-shared-project: A clone of this project has no web tool on a machine without dswr.
forced-in-root-only: A project's forced tier applies only when the agent starts in the project's root.
forced-tool-disabled: The user's configuration disables dswr's server or a forced tool of it.
forced-unproven: The switch for a forced tier was not tested on the real agent.
global-scope-only: The agent reads no servers from a project.
headless-tools-unavailable: A headless run is not offered dswr's tools without `dswr_allow_tools`.
instructions-in-use: A project's rules need a setting that already holds the user's instructions.
managed-policy: A managed policy file exists, and overrides what dswr writes.
mcp-disabled: The agent's settings disable its MCP support.
nothing-to-install: Both tiers are off, and the inventory has nothing else for the agent.
permissions-format: The agent's permissions have a form in which dswr's rule would have no effect.
permissions-would-be-hidden: A new list of permissions in a project would replace the user's list.
plugin-disabled: The agent's settings disable dswr's plugin.
plugin-unsupported: The agent's version cannot load dswr's plugin, or is unknown.
role-note: A `note` task of a user's role has no `code`.
role-refuse: A `refuse` task of a user's role has no `code`.
role-waits: A `waits` task of a user's role has no `code`.
rules-unproven: The agent may not read the global rules in every project.
server-blocked: A policy or a setting keeps the agent from starting dswr's server.
server-entry-invalid: An existing entry is invalid, so the agent would load no server.
server-name-conflict: Another layer of the agent's configuration has a different server of the same name.
servers-would-be-hidden: A new file or key would hide existing servers from an agent.
token-required: The agent fails to run while a server's token variable is unset.
tool-disabled-for-all-servers: The agent disables a tool's name for every server, and not in every mode.
trust-manual: The agent may ask for trust in a project, which dswr can neither record nor detect.
trust-pending: The agent does not load a project's servers until the user trusts the project.
variable-shared: A variable for one server reaches all stdio servers of the agent.
variable-value-filtered: The agent withholds a variable whose value looks like a well-known kind of key.
variable-withheld: A project's setting withholds a variable that a server needs.
web-tool-switch-missing: The agent has no switch for one built-in web tool alone, so that tier cannot be forced.
