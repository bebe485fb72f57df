"""Loads an inventory in Ansible's format into validated `Machine` records. The entry points are in `loader`."""
