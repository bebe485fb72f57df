"""The YAML editor."""
