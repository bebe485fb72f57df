"""Loading and validating roles. The built-in roles are data, in the package `dswr_roles`."""
