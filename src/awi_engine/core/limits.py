"""What we refuse to read. Each refusal names its limit."""

from msgspec import Struct


class Allowance(Struct, frozen=True):
    """How much compressed data may hold: a base, and more for each of its bytes."""

    base: int
    per_byte: int

    def for_size(self, size: int) -> int:
        return self.base + self.per_byte * size


MAX_DOCUMENT_BYTES = 512 * 2**20
MAX_NESTING = 200
MAX_OPERATIONS = 5_000_000
MAX_SAFE_INTEGER = 2**53 - 1
INFLATED_BYTES = Allowance(MAX_DOCUMENT_BYTES, 2_000)
INFLATED_VALUES = Allowance(5_000_000, 50)
INFLATED_LINES = Allowance(100_000, 1)
INFLATED_LINE_BREAKS = Allowance(1_000_000, 100)  # as indented JSON has many in one record
