"""The connection through a POSIX sh: over ssh, in a container or a chroot, or as another local user."""
