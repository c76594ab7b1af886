# Drains the backlog every night. Copy it to .github/workflows/, and see docs/guides/nightly.md in autobuild's source.
name: Nightly drain

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

# Two runs at once would pay for the same tasks.
concurrency: autobuild

permissions:
  contents: write
  pull-requests: write
  checks: read
  statuses: read

jobs:
  drain:
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          token: ${{ secrets.AUTOBUILD_TOKEN || github.token }}

      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
          cache: false

      - name: Install autobuild
        id: install
        env:
          SOURCE: ${{ vars.AUTOBUILD_SOURCE }}
        run: |
          git clone --depth 1 "${SOURCE:?set the variable AUTOBUILD_SOURCE}" "$RUNNER_TEMP/autobuild"
          go install -C "$RUNNER_TEMP/autobuild" ./cmd/autobuild

      # Add whatever your setup and checks need.
      - name: Install the agent and the sandbox
        run: |
          npm install --global @anthropic-ai/claude-code
          sudo apt-get update
          sudo apt-get install --yes bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0

      # A clone has no records. Without them, a blocked task would be paid for again every night.
      - name: Fetch the records
        id: fetch
        run: git fetch origin '+refs/autobuild/*:refs/autobuild/*'

      # It fails when work is left, so a red run means that something needs you.
      - name: Drain
        id: drain
        timeout-minutes: 320
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GH_TOKEN: ${{ secrets.AUTOBUILD_TOKEN || github.token }}
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          autobuild run --until 4h --set run_budget_usd=40 --set push=true --set require_sandbox_for_bypass=true

      # After a timeout or a cancellation, `stop` ends the sessions and saves their work in the records.
      - name: Push the records
        id: push
        if: always() && steps.fetch.outcome == 'success'
        run: |
          autobuild stop || true
          git push origin 'refs/autobuild/*:refs/autobuild/*'

      - name: Report
        id: report
        if: always() && steps.fetch.outcome == 'success'
        run: |
          autobuild report --run latest --set push=true --format markdown >> "$GITHUB_STEP_SUMMARY"
          autobuild report --run latest --set push=true --format html > "$RUNNER_TEMP/report.html"

      - uses: actions/upload-artifact@v4
        if: always() && steps.report.outcome == 'success'
        with:
          name: report
          path: ${{ runner.temp }}/report.html
