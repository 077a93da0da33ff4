"""Results as JSON, text and the formats that CI systems read."""
