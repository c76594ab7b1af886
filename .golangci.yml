version: "2"

linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - misspell
    - unparam

  settings:
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^(fmt\.Print(f|ln)?|print(ln)?|os\.Std(out|err))$
          msg: only cmd and internal/ui print; return a value or emit an event

    depguard:
      rules:
        processes:
          files: ["!${base-path}/internal/proc/**"]
          deny:
            - { pkg: os/exec, desc: start processes through internal/proc }

        # The SDK would add 15 MB and 5 ms to each start of autobuild.
        temporal:
          files: ["!${base-path}/internal/fleet/temporal/**", "!${base-path}/cmd/autobuild-fleet/**"]
          deny:
            - { pkg: go.temporal.io, desc: only autobuild-fleet links Temporal }
            - { pkg: autobuild/internal/fleet/temporal, desc: only autobuild-fleet links Temporal }

        # Imports point one way:
        #   cmd > internal/scheduler > integrate, reaper > session, session/runner > session/worktree, backlog/store
        #       > backlog > internal/git > internal/proc
        # Each rule names a layer, and the folders below it that may not import it.
        below-cmd:
          files:
            - "!${base-path}/cmd/**"
          deny:
            - { pkg: autobuild/cmd, desc: it is a higher layer }
        below-drain:
          files:
            - ${base-path}/integrate/**
            - ${base-path}/reaper/**
            - ${base-path}/session/**
            - ${base-path}/session/runner/**
            - ${base-path}/session/**
            - ${base-path}/session/worktree/**
            - ${base-path}/backlog/store/**
            - ${base-path}/backlog/**
            - ${base-path}/internal/git/**
            - ${base-path}/internal/proc/**
          deny:
            - { pkg: autobuild/internal/scheduler, desc: it is a higher layer }
        below-integrate:
          files:
            - ${base-path}/session/**
            - ${base-path}/session/runner/**
            - ${base-path}/session/**
            - ${base-path}/session/worktree/**
            - ${base-path}/backlog/store/**
            - ${base-path}/backlog/**
            - ${base-path}/internal/git/**
            - ${base-path}/internal/proc/**
          deny:
            - { pkg: autobuild/integrate, desc: it is a higher layer }
            - { pkg: autobuild/reaper, desc: it is a higher layer }
        below-session:
          files:
            - ${base-path}/session/worktree/**
            - ${base-path}/backlog/store/**
            - ${base-path}/backlog/**
            - ${base-path}/internal/git/**
            - ${base-path}/internal/proc/**
          deny:
            - { pkg: autobuild/session, desc: it is a higher layer }
            - { pkg: autobuild/session/runner, desc: it is a higher layer }
        below-worktree:
          files:
            - ${base-path}/backlog/**
            - ${base-path}/internal/git/**
            - ${base-path}/internal/proc/**
          deny:
            - { pkg: autobuild/session/worktree, desc: it is a higher layer }
            - { pkg: autobuild/backlog/store, desc: it is a higher layer }
        below-backlog:
          files:
            - ${base-path}/internal/git/**
            - ${base-path}/internal/proc/**
          deny:
            - { pkg: autobuild/backlog, desc: it is a higher layer }
        below-git:
          files:
            - ${base-path}/internal/proc/**
          deny:
            - { pkg: autobuild/internal/git, desc: it is a higher layer }

  exclusions:
    presets:
      - std-error-handling
    rules:
      - linters: [forbidigo]
        path: ^(cmd|internal/ui)/|_test\.go$

formatters:
  enable:
    - gofumpt
  settings:
    gofumpt:
      module-path: autobuild

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
