"""Immutable records that cross package boundaries. Nothing here does I/O."""
