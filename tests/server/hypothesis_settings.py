from hypothesis import settings

fast_settings = settings(derandomize=True, database=None, deadline=None, max_examples=60)
