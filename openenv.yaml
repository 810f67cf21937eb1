# Describes the environment served at the root by default, it-triage.
spec_version: 1
name: triage-gym
version: 2.0.0
description: Ticket-triage episodes, graded step by step and kept in Postgres.
type: space
runtime: litestar
port: 7860

validation:
  reward:
    range: [0.0, 1.0]
    oracle_tolerance: 0.0
    floor_margin: 0.5
  resources:
    cpu: 2
    memory_mb: 2048
    disk_mb: 4096
    episode_timeout_s: 600
  capabilities:
    verifier:
      kind: reward_channel
    task_api: true
    declared_tools: [triage, start_episode, observe]
    declared_task_count:
      train: 45
  types:
    tags: [customer-support, classification]
