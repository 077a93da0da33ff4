"""Event logs, in which one record starts an operation and another ends it."""
