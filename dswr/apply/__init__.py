"""Applying a plan so that a failure rolls back and a kill can be recovered from."""
