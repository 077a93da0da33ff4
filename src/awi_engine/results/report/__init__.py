"""The report: findings by trace."""
