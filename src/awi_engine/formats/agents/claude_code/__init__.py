"""Claude Code: session transcripts with their subagents' files, and the output of `--output-format stream-json`."""
