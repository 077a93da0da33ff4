"""What a workflow may do. Nothing here reads a file, a clock or the network."""
