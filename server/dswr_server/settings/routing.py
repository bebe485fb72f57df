"""The keys and values of the routing tables. The inventory loader imports this module, so it has no imports."""

TASK_TYPES = ("plan", "code", "review", "bugfix", "debug", "research", "tests", "docs", "question", "general")
READ_ONLY_TYPES = ("plan", "review", "research", "question")
ROUTING_KEYS = (*TASK_TYPES, "default")

# Each tuple is in ascending order of the data sent to DeepSeek, or of cost.
ROUTES = ("claude", "ask", "deepseek")
MODELS = ("flash", "pro")
EFFORTS = ("off", "low", "medium", "high", "max")

STATE_DIRECTORY_NAME = ".deepseek-mcp"  # in the home directory and in each workspace
