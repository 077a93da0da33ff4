# More of the governance fields, for `awp simulate` and `awp plan`. Try --environment production.
apiVersion: awp.agenticworkflowprotocol.org/v1alpha1
kind: Workflow
metadata:
  name: rollout
  version: 2.1.0
  owner: { team: site-reliability, contact: sre@example.com }
  classification: confidential
  risk: { level: medium }
spec:
  triggers: [{ type: manual }]
  inputs:
    - { name: service, type: string, required: true, enum: [shop, search] }
  environment: { name: staging }
  environments:
    staging: { autonomy: controlled }
    production: { autonomy: approval-required, autoApprove: [fleet.looking] }
  budget: { maxCostUsd: 1.5, maxSteps: 40, maxDuration: 1h30m }
  secrets:
    - { name: FLEET_CREDENTIAL, source: vault, scope: [fleet] }
  mcpServers:
    - name: fleet
      transport: streamable-http
      url: https://fleet.example.com/mcp
      auth: { secretRef: FLEET_CREDENTIAL }
  actionGroups:
    fleet.looking: [fleet.get_health, fleet.list_releases]
    production.deploy: [fleet.deploy_release]
    git.forcePush: [fleet.rewind_config]
  agents:
    - id: operator
      model: { provider: anthropic, name: claude-sonnet-4-5, region: EU }
      instructions: Change one thing at a time, and look at the service's health after each.
      tools: [{ type: mcp, server: fleet }]
  workflow:
    - { id: unit-tests, type: command, command: make test, timeout: 10m }
    - { id: migrations, type: command, command: make check-migrations, retries: 1 }
    - id: deploy
      agent: operator
      task: Roll out the newest release of ${{ inputs.service }}.
      dependsOn: [unit-tests, migrations]
      outputs: [{ name: summary, classification: internal }]
  permissions:
    tools:
      fleet.looking: { allow: true }
      fleet.deploy_release: { allow: true }
      fleet.rewind_config: { allow: true }
      shell.execute: { allow: true }
    network: { egress: deny }
    filesystem: { read: [/workspace], write: [/workspace/build] }
  approval:
    requiredFor: [production.deploy]
    approvers: [{ role: on-call }]
    timeout: 15m
  policies:
    git: { allowForcePush: false }
  dataPolicy:
    residency: { allowed: [EU] }
  modelPolicy:
    requirements: { encryption: true }
