# For agents that load JavaScript plugins. `bridge_source` is the MCP client with which a plugin calls dswr's server.
dependencies: [common/deepseek]
template_vars: {bridge_source: bridge.js}
vars:
  our_server: "{{ where(servers, 'ours')[0] }}"
