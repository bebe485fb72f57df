"""The modules that role tasks call, and the editors that apply them to files."""
