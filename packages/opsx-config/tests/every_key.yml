# Sets every key to something other than its default.
agents:
  coder: auto
  reviewer: slow            # the short name of code-reviewer
  planner: anthropic/claude-opus-4-6
  proposal-reviewer: default

agent_tiers:
  planner: top

model_role_tiers:
  slow: high
  vision: skip

autoselect_on_start: false

model_allowlist:
  - "anthropic/claude-opus-*"
  - "openai/gpt-5*"
excluded_providers: [cursor]
provider_models:
  deepseek: [deepseek-flash]
  zhipu-coding-plan: [glm-5.3, glm-5.3-flash]
china: true

tiers:
  - pattern: "*opus*"
    tier: top
  - pattern: "openai/gpt-4o-mini"
    tier: low
provider_auto:
  ark-coding-plan: ark-code-latest
  cursor: default
provider_auto_tiers:
  ark-coding-plan: top
  cursor: top

plan_providers:
  - ArkCodingPlan
plan_providers_remove:
  - cursor
payg_providers: [my-proxy]
payg_last_resort: false

quality_preference: cost
concurrency_ceiling_by_provider:
  zai: 4
speed_aware:
  enabled: false
  mode: aggressive
  min_samples: 5

work_routing:
  profile: strong-first
  mechanical: {tier: low, effort: low}
  critique: {effort: xhigh}
difficulty_routing:
  enabled: true
stall_escalation:
  enabled: true
  window: 8
  threshold: 4
continuity_guard:
  enabled: true
  weight: 0.75

budget:
  usd: 12.5
  tokens: 5000000
  session_usd: 3
  warn_at: 0.9
  review_reserve: 0.1
checks:
  - uv run pytest -q
  - {run: npm run lint, timeout: 300}
run:
  setup: [uv sync]
  copy: [.env]
  reserve: 25%
  notify: ./notify.sh
output_filter: false
when_plans_run_out: wait
language: zh
