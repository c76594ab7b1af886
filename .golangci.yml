version: "2"

linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - lll
    - misspell
    - revive
    - unparam

  settings:
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^(fmt\.Print(f|ln)?|print(ln)?|os\.Std(out|err))$
          msg: only cmd and internal/ui print; return a value or emit an event

    lll:
      line-length: 120
      tab-width: 4

    revive:
      rules:
        - name: indent-error-flow
        - name: superfluous-else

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

        # Imports point one way. Each rule below is a layer, from the highest down. It denies the layer's packages
        # to every file that is neither in it nor in a higher one. A package in no layer is below them all.
        cmd-layer:
          files: [
            &cmd "!${base-path}/cmd/**",
            &testkit "!${base-path}/internal/testkit/**",
          ]
          deny:
            - { pkg: autobuild/cmd, desc: &higher "it is in a higher layer; see docs/architecture.md" }
        ui-layer:
          files: [
            *cmd, *testkit,
            &ui "!${base-path}/internal/{ui,watch,issues}/**",
          ]
          deny:
            - { pkg: autobuild/internal/ui, desc: *higher }
            - { pkg: autobuild/internal/watch, desc: *higher }
            - { pkg: autobuild/internal/issues, desc: *higher }
        request-layer:
          files: [
            *cmd, *testkit, *ui,
            &request "!${base-path}/internal/{request,groom}/**",
          ]
          deny:
            - { pkg: autobuild/internal/request, desc: *higher }
            - { pkg: autobuild/internal/groom, desc: *higher }
        control-layer:
          files: [
            *cmd, *testkit, *ui, *request,
            &control "!${base-path}/internal/control/**",
          ]
          deny:
            - { pkg: autobuild/internal/control, desc: *higher }
        eval-layer:
          files: [
            *cmd, *testkit, *ui, *request, *control,
            &eval "!${base-path}/internal/eval/**",
          ]
          deny:
            - { pkg: autobuild/internal/eval, desc: *higher }
        scheduler-layer:
          files: [
            *cmd, *testkit, *ui, *request, *control, *eval,
            &scheduler "!${base-path}/internal/{scheduler,doctor}/**",
          ]
          deny:
            - { pkg: autobuild/internal/scheduler, desc: *higher }
            - { pkg: autobuild/internal/doctor, desc: *higher }
        fleet-layer:
          files: [
            *cmd, *testkit, *ui, *request, *control, *eval, *scheduler,
            &fleet "!${base-path}/{internal/fleet,reaper/verifier}/**",
          ]
          deny:
            - { pkg: autobuild/internal/fleet, desc: *higher }
            - { pkg: autobuild/reaper/verifier, desc: *higher }
        queue-layer:
          files: [
            *cmd, *testkit, *ui, *request, *control, *eval, *scheduler, *fleet,
            &queue "!${base-path}/{integrate/queue,integrate/pr,integrate/byhand,session/runner,session/query}/**",
          ]
          deny:
            - { pkg: autobuild/integrate/queue, desc: *higher }
            - { pkg: autobuild/integrate/pr, desc: *higher }
            - { pkg: autobuild/integrate/byhand, desc: *higher }
            - { pkg: autobuild/session/runner, desc: *higher }
            - { pkg: autobuild/session/query, desc: *higher }
        integrate-layer:
          files: [
            *cmd, *testkit, *ui, *request, *control, *eval, *scheduler, *fleet, *queue,
            &integrate "!${base-path}/{integrate,session,scaffold}/*.go",
            &status "!${base-path}/{internal/status,reaper/proof,backlog/edit,scaffold/upgrade,scaffold/demo}/**",
          ]
          deny:
            - { pkg: autobuild/integrate$, desc: *higher }
            - { pkg: autobuild/session$, desc: *higher }
            - { pkg: autobuild/scaffold$, desc: *higher }
            - { pkg: autobuild/internal/status, desc: *higher }
            - { pkg: autobuild/reaper/proof, desc: *higher }
            - { pkg: autobuild/backlog/edit, desc: *higher }
            - { pkg: autobuild/scaffold/upgrade, desc: *higher }
            - { pkg: autobuild/scaffold/demo, desc: *higher }
        reaper-layer:
          files: [
            *cmd, *testkit, *ui, *request, *control, *eval, *scheduler, *fleet, *queue, *integrate, *status,
            &reaper "!${base-path}/{reaper,reaper/protected,reaper/reasons,internal/workspace}/*.go",
          ]
          deny:
            - { pkg: autobuild/reaper$, desc: *higher }
            - { pkg: autobuild/reaper/protected, desc: *higher }
            - { pkg: autobuild/reaper/reasons, desc: *higher }
            - { pkg: autobuild/internal/workspace, desc: *higher }
        worktree-layer:
          files: [
            *cmd, *testkit, *ui, *request, *control, *eval, *scheduler, *fleet, *queue, *integrate, *status, *reaper,
            &worktree "!${base-path}/session/{worktree,registry}/**",
          ]
          deny:
            - { pkg: autobuild/session/worktree, desc: *higher }
            - { pkg: autobuild/session/registry, desc: *higher }
        store-layer:
          files: [
            *cmd, *testkit, *ui, *request, *control, *eval, *scheduler, *fleet, *queue, *integrate, *status, *reaper,
            *worktree,
            &store "!${base-path}/backlog/store/**",
          ]
          deny:
            - { pkg: autobuild/backlog/store, desc: *higher }
        backlog-layer:
          files: [
            *cmd, *testkit, *ui, *request, *control, *eval, *scheduler, *fleet, *queue, *integrate, *status, *reaper,
            *worktree, *store,
            &backlog "!${base-path}/{backlog,internal/git,internal/syntax,reaper/testfiles,reaper/secretscan}/**",
          ]
          deny:
            - { pkg: autobuild/backlog, desc: *higher }
            - { pkg: autobuild/internal/git, desc: *higher }
            - { pkg: autobuild/internal/syntax, desc: *higher }
            - { pkg: autobuild/reaper/testfiles, desc: *higher }
            - { pkg: autobuild/reaper/secretscan, desc: *higher }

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
