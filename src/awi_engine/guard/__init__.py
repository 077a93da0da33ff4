"""Stops a call before it runs, by the report's rules and a policy's. It runs before every call, so it imports late."""
