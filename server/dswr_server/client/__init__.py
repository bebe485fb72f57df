"""The HTTP client of the DeepSeek API."""
