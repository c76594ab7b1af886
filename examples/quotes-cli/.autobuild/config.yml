version: 1
base_branch: main
integration: auto-merge

# This fails until the first task has made test.sh. A new project may start that way.
checks:
  - sh test.sh
