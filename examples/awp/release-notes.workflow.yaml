# An agent drafts release notes, a command checks them, a person approves them, and a command files them.
apiVersion: awp.agenticworkflowprotocol.org/v1alpha1
kind: Workflow
metadata:
  name: release-notes
  version: 1.0.0
  owner: release-team
  classification: internal
  risk:
    level: low
spec:
  inputs:
    - name: version
      type: string
      required: true
      pattern: '^[0-9]+\.[0-9]+\.[0-9]+$'

  budget:
    maxCostUsd: 0.25
    maxSteps: 12
    maxDuration: 20m

  mcpServers:
    - name: tracker
      transport: stdio

  actionGroups:
    external.communication:
      - tracker.send_announcement

  agents:
    - id: writer
      ref:
        name: notes-writer
        version: 1.0.0

  workflow:
    - id: draft
      agent: writer
      task: Write the release notes of version ${{ inputs.version }}.
      outputs:
        - name: notes
          description: The notes in Markdown, one bullet a change.

    - id: count
      type: command
      dependsOn: [draft]
      command: printf '%s\n' "$NOTES" | grep -c '^- ' > "$AWP_OUTPUTS/bullets"
      env:
        NOTES: ${{ steps.draft.outputs.notes }}
      outputs:
        - name: bullets

    - id: review
      type: approval
      dependsOn: [count]
      approval:
        approvers:
          - role: release-manager
        timeout: 10m
        message: |
          File these ${{ steps.count.outputs.bullets }} notes?
          ${{ steps.draft.outputs.notes }}

    - id: file
      type: command
      dependsOn: [draft, review]
      command: printf '%s\n' "$NOTES" > NOTES.md
      env:
        NOTES: ${{ steps.draft.outputs.notes }}

  permissions:
    tools:
      tracker.list_changes:
        allow: true
        resources: ["${{ inputs.version }}"]
      tracker.send_announcement:
        allow: true
      shell.execute:
        allow: true
    network:
      egress: deny

  policies:
    include:
      - name: keep-it-inside
        version: 1.0.0

  audit:
    payload: metadata
    integrity:
      mode: hash-chain
