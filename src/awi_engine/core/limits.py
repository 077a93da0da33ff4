"""What we refuse to read. Each refusal names its limit."""

MAX_DOCUMENT_BYTES = 512 * 2**20
MAX_NESTING = 200
MAX_OPERATIONS = 5_000_000
MAX_SAFE_INTEGER = 2**53 - 1
