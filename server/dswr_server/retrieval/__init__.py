"""Web search and page fetch through the DeepSeek API."""
