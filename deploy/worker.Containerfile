# A fleet worker with Claude Code. Build it from the top of the repository:
#
#   podman build -f deploy/worker.Containerfile -t autobuild-worker .
FROM docker.io/library/golang:1.26-bookworm AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /autobuild-fleet ./cmd/autobuild-fleet

FROM docker.io/library/node:22-bookworm-slim
# Add whatever your setup and checks need.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates git openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && npm install --global @anthropic-ai/claude-code \
    && git config --system user.name "autobuild worker" \
    && git config --system user.email autobuild@example.invalid
COPY --from=build /autobuild-fleet /usr/local/bin/
USER node
WORKDIR /home/node
# The container is the sandbox: no other starts in it, so `sandbox: auto` does without.
ENV AUTOBUILD_SANDBOX=1
ENTRYPOINT ["autobuild-fleet", "worker"]
