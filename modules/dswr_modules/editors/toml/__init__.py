"""The TOML 1.1 editor."""
