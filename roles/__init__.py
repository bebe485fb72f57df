"""Roles: all that is known of each agent, as data."""
