"""Codex: rollouts, one file for each thread, and the output of `codex exec --json`."""
