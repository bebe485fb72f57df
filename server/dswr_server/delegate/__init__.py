"""Delegation: runs DeepSeek as a sandboxed subagent.

Imports run one way: `tools` and `cli`, `handlers`, `session`, `agent`, `sandbox`, `workspace`, and last
`allowlist`, `schema` and `text`.
"""
