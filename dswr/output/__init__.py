"""Rendering reports: text for people, and JSON for programs."""
