version: 1
base_branch: main
integration: auto-merge

# These fail until the first task has made go.mod. A new project may start that way.
checks:
  - go vet ./...
  - go test ./...
