# Bindings for release-notes.workflow.yaml with a real model. Put your own model, prices and login name here.
version: 1
providers:
  demo:
    api: openai # any server with Chat Completions; this is Ollama's address
    baseUrl: http://127.0.0.1:11434/v1
    models:
      scripted-demo: qwen3
    prices:
      qwen3: { input: 0, output: 0 }
servers:
  tracker:
    command: [python, tracker.py] # from this file's folder
    readOnly: [list_changes]
    resources:
      list_changes: version
users:
  your-login-name: [release-manager]
