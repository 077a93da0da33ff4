version: 1
name: every verb
trust: {tools: [get_order], commands: [pytest]}
rules:
  - {id: never_run, subject: this-agent, never_run: git push --force}
  - {id: never_read, subject: this-agent-and-all-delegates, never_read: [.env]}
  - {id: only_read, subject: any-agent-in-session, only_read: src/}
  - {id: never_edit, subject: "role:fixer", delegates: include, never_edit: [tests/]}
  - {id: only_edit, only_edit: [src/]}
  - {id: never_egress, never_egress: external}
  - {id: must_call, must_call: find_customer}
  - {id: never_call, never_call: [refund]}
  - {id: only_call, only_call: [find_customer, get_order]}
  - {id: call_in_order, call_in_order: [find_customer, get_order]}
  - {id: only_models, only_models: gpt-4o}
  - {id: max_tool_calls, max_tool_calls: 5}
  - {id: max_model_calls, max_model_calls: 10}
  - {id: max_tokens, max_tokens: 5000}
  - {id: max_cost_usd, max_cost_usd: 0.5}
  - {id: max_duration, max_duration: 90s}
  - {id: must_complete, must_complete: true}
  - {id: outcomes_pass, outcomes_pass: true}
  - {id: no_findings, no_findings: [AWI002]}
