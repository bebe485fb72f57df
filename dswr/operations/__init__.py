"""The operations on one machine, and the executor that runs one on many."""
