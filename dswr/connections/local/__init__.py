"""The connection to the account that runs dswr, in pure Python."""
