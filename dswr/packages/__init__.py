"""Software that dswr installs on a machine."""
