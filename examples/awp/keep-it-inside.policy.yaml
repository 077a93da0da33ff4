apiVersion: awp.agenticworkflowprotocol.org/v1alpha1
kind: Policy
metadata:
  name: keep-it-inside
  version: 1.0.0
  owner: security-team
spec:
  rules:
    - id: no-announcements
      when:
        action: external.communication
        data.classification:
          gte: internal
      effect: deny
      message: only public data may leave
