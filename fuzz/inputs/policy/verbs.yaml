version: 1
trust: {tools: [Grep], commands: [make]}
rules:
  - {id: a, only_read: ["src/**", "/home/*/billing/"], subject: "role:builder", delegates: exclude}
  - {id: b, never_edit: "**/*.{py,md}"}
  - {id: c, only_edit: [./tests/]}
  - {id: d, never_egress: ["*.example.com", "10.0.0.1"]}
  - {id: e, must_call: [Bash, "mcp__*"]}
  - {id: f, only_models: claude-*}
  - {id: g, max_cost_usd: 0.5}
  - {id: h, outcomes_pass: true}
  - {id: i, never_run: ["pytest -q", "git push"]}
