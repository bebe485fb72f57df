"""The project directory: its path policy, file tools, search, change journal and stored state."""
