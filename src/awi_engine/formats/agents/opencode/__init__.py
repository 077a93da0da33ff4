"""OpenCode, whose sessions come as exports, streams, a tree of files and two kinds of database."""
