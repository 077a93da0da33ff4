"""An application's own logs, read as `--log-config` says. No file is taken for one without that."""
