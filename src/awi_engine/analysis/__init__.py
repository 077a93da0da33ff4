"""What can be worked out from a trace: its shape, its sequences of calls, its totals."""
