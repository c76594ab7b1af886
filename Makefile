# Where the pinned test tools are kept; several checkouts can share one folder.
AUTOBUILD_TOOLS ?= .tools
override AUTOBUILD_TOOLS := $(abspath $(AUTOBUILD_TOOLS))
export AUTOBUILD_TOOLS

GOTESTFLAGS ?=
PACKAGES ?= ./...

.PHONY: soak test test-fast race lint tools

# The tests that need only Go and git. The others skip themselves.
test-fast:
	go test -short $(GOTESTFLAGS) $(PACKAGES)

test: tools
	go test -timeout 30m $(GOTESTFLAGS) $(PACKAGES)

race: tools
	go test -race -timeout 40m $(GOTESTFLAGS) $(PACKAGES)

# Each checkout has its own cache: a shared one returns findings under another
# checkout's paths, which the exclusions of .golangci.yml do not match.
lint:
	@scripts/install-tools.sh golangci-lint
	GOLANGCI_LINT_CACHE="$(AUTOBUILD_TOOLS)/lint-cache$(CURDIR)" "$(AUTOBUILD_TOOLS)/bin/golangci-lint" run ./...

tools:
	@scripts/install-tools.sh

# Needs Linux and an idle machine. It also redraws the chart of docs/internals/performance.md.
.PHONY: bench
bench: tools
	go test -run '^$$' -bench . -benchtime 1x -timeout 1h ./internal/testkit/bench -chart "$(CURDIR)/docs/img/benchmark.svg"

# Random kills in random worlds. The seed of a world that fails is in its test's name.
KILLS ?= 1000
SEED ?= 1
soak:
	go test ./cmd/autobuild -run '^TestSoak$$' -count=1 -v -timeout 2h -soak.kills=$(KILLS) -soak.seed=$(SEED) -soak.worlds=4

# Remakes docs/img from a real run. Needs tmux, Python, Chromium and the DejaVu fonts.
.PHONY: pictures
pictures:
	go test ./cmd/autobuild -count=1 -run TestPictures -pictures "$(CURDIR)/docs/img"

# Remakes docs/reference/commands.md and the man page from the commands' help.
.PHONY: docs
docs:
	go test ./cmd/autobuild -count=1 -run '^TestReferenceIsCurrent$$' -update-docs

# Builds every archive, package and installer of a release into dist/, and publishes nothing.
.PHONY: dist
dist:
	@scripts/install-tools.sh goreleaser
	"$(AUTOBUILD_TOOLS)/bin/goreleaser" release --snapshot --clean
	packaging/installers.sh dist
