"""The facts: what dswr wrote on a machine, for which owner, and what it replaced."""
