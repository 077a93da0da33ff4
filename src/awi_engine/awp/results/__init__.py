"""What the commands on manifests print: the JSON of each, which is AWP's, and its text."""
