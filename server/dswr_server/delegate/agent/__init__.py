"""The subagent: its chat loop, tools, approval queue, routing and reports."""
