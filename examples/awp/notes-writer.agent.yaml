apiVersion: awp.agenticworkflowprotocol.org/v1alpha1
kind: Agent
metadata:
  name: notes-writer
  version: 1.0.0
  owner: release-team
  classification: internal
spec:
  model:
    provider: demo
    name: scripted-demo
  instructions: Look up what changed, and say it in one short bullet for each change.
  mcpServers:
    - name: tracker
      transport: stdio
  tools:
    - type: mcp
      server: tracker
      tools: [list_changes, send_announcement]
  actionGroups:
    external.communication:
      - tracker.send_announcement
  permissions:
    tools:
      tracker.*:
        allow: true
  budget:
    resources:
      maxTokens: 20000
      maxToolCalls: 5
