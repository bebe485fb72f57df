# Several agents read a project's .mcp.json, so their roles must write identical entries there.
files:
  mcp_json: {syntax: json, tolerates: [bom], project: .mcp.json}
