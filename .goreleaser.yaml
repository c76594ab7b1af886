# `make dist` builds all of this into dist/. Pushing a tag such as v1.2.3 publishes it.
version: 2
project_name: autobuild

builds:
  - &build
    id: autobuild
    main: ./cmd/autobuild
    binary: autobuild
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *build
    id: autobuild-fleet
    main: ./cmd/autobuild-fleet
    binary: autobuild-fleet

archives:
  - files:
      - LICENSE
      - README.md
      - {src: packaging/autobuild*, strip_parent: true}
      - {src: packaging/watch.example.yml, strip_parent: true}
      - {src: internal/ui/completion/autobuild.*, dst: completions, strip_parent: true}

nfpms:
  - &package
    id: autobuild
    package_name: autobuild
    ids: [autobuild]
    description: Works through a backlog of tasks with coding agents
    maintainer: The autobuild authors
    license: MIT
    section: devel
    formats: [deb, rpm]
    file_name_template: "{{ .ConventionalFileName }}"
    recommends: [bubblewrap]
    suggests: [autobuild-fleet]
    overrides:
      deb: {dependencies: ["git (>= 1:2.39)"]}
      rpm: {dependencies: ["git-core >= 2.39"]}
    contents:
      - {src: internal/ui/completion/autobuild.bash, dst: /usr/share/bash-completion/completions/autobuild, file_info: &readable {mode: 0644}}
      - {src: internal/ui/completion/autobuild.fish, dst: /usr/share/fish/vendor_completions.d/autobuild.fish, file_info: *readable}
      - {src: internal/ui/completion/autobuild.zsh, dst: /usr/share/zsh/vendor-completions/_autobuild, file_info: *readable, packager: deb}
      - {src: internal/ui/completion/autobuild.zsh, dst: /usr/share/zsh/site-functions/_autobuild, file_info: *readable, packager: rpm}
      - {src: packaging/autobuild.1, dst: /usr/share/man/man1/autobuild.1, file_info: *readable}
      - {src: packaging/autobuild-watch.service, dst: /usr/lib/systemd/user/autobuild-watch.service, file_info: *readable}
      - {src: packaging/watch.example.yml, dst: /usr/share/doc/autobuild/examples/watch.example.yml, file_info: *readable}
      - {src: LICENSE, dst: /usr/share/doc/autobuild/copyright, file_info: *readable}
  - <<: *package
    id: autobuild-fleet
    package_name: autobuild-fleet
    ids: [autobuild-fleet]
    description: Runs autobuild's sessions and checks on many machines
    suggests: [autobuild]
    contents:
      - {src: LICENSE, dst: /usr/share/doc/autobuild-fleet/copyright, file_info: *readable}

snapshot:
  version_template: "{{ incpatch .Version }}-dev.{{ .ShortCommit }}"

release:
  prerelease: auto
