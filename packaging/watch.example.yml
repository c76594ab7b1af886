# Settings for `autobuild watch`. They belong in ~/.config/autobuild/watch.yml.
version: 1

# The people whose issues, labels and comments may drive an agent, by login.
# While this is empty, nothing starts.
allow: []

# auto takes the first sandbox that works here. With none, agents run unconfined, as you.
sandbox: auto

poll_seconds: 60
max_sessions: 2
job_budget_usd: 10
daily_budget_usd: 50
daily_jobs: 50
keep_days: 30 # the logs and branches of a job that has ended

# Each personality needs a forge account of its own, and not yours.
personalities:
  builder:
    roles: [implement]
    token_file: builder.token # beside this file; or token_env, or tea_config
    git_name: Builder
    git_email: builder@example.com
  critic:
    roles: [review]
    token_file: critic.token
    # agent: codex
    prompt: Look hardest at error handling, and at behaviour that has no test.

repositories:
  app:
    url: https://github.com/OWNER/NAME
    personalities: [builder, critic]
    new_issues: true # with false, only issues that are given the label
    label: autobuild
    plan: false # with true, a large issue is split into tasks first
    # settings:
    #   checks: [make test]
