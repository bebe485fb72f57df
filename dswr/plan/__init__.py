"""Planning: a pipeline of functions from a snapshot and the facts to a `Plan`. Only the `gather_*` functions do I/O."""
