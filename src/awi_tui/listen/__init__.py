"""`listen`: an OTLP/HTTP receiver in the command's own process. Nothing here imports Textual."""
