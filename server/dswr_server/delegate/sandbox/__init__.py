"""Command execution: the operating system's sandbox, the workspace copy and read-only git."""
