"""`ls`, `usage`, `grep` and `note`."""
