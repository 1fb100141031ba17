# Copy this to .github/workflows/kanban-guard.yml, and require the check `kanban-guard` on the board branch.
# Set two repository variables: KANBAN_GUARD_SOURCE, a git URL of kanban-guard, and KANBAN_GUARD_COMMIT, a commit there.
name: kanban-guard

on:
  push:
    branches: [main] # The board branch.
  pull_request:
  merge_group:

permissions:
  contents: read
  pull-requests: read
  statuses: write

jobs:
  kanban-guard:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0

      - id: cache
        uses: actions/cache/restore@v4
        with:
          path: ~/.cargo/bin/kanban-guard
          key: kanban-guard-${{ runner.os }}-${{ runner.arch }}-${{ vars.KANBAN_GUARD_COMMIT }}

      - name: Build the guard
        if: steps.cache.outputs.cache-hit != 'true'
        # Outside the checkout, whose cargo configuration a pull request could change.
        working-directory: ${{ runner.temp }}
        env:
          SOURCE: ${{ vars.KANBAN_GUARD_SOURCE }}
          COMMIT: ${{ vars.KANBAN_GUARD_COMMIT }}
        run: |
          cargo install --locked kanban-guard \
            --git "${SOURCE:?set the variable KANBAN_GUARD_SOURCE}" --rev "${COMMIT:?set the variable KANBAN_GUARD_COMMIT}"

      - if: steps.cache.outputs.cache-hit != 'true'
        uses: actions/cache/save@v4
        with:
          path: ~/.cargo/bin/kanban-guard
          key: ${{ steps.cache.outputs.cache-primary-key }}

      - name: Fetch what a force-push replaced
        if: github.event.forced
        env:
          BEFORE: ${{ github.event.before }}
        run: git fetch origin "$BEFORE"

      - name: Judge the change
        run: kanban-guard check-range

      # A pull request that was green goes stale when its story is reclaimed. A failed status under the name of this
      # check blocks its merge, until a new commit or a later run clears it.
      - name: Judge the open pull requests again
        if: ${{ !cancelled() && github.event_name == 'push' }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          kanban-guard --version
          board=refs/remotes/origin/$GITHUB_REF_NAME
          git fetch --quiet origin "+$GITHUB_REF:$board"
          pulls=$(gh pr list --base "$GITHUB_REF_NAME" --limit 1000 --json number --jq '.[].number')
          for pull in $pulls; do
            echo "Pull request $pull"
            git fetch --quiet origin "refs/pull/$pull/head"
            head=$(git rev-parse FETCH_HEAD)
            if kanban-guard check-range --format human "$board..$head"; then state=success; else state=failure; fi
            shown=$(gh api "repos/$GITHUB_REPOSITORY/commits/$head/status?per_page=100" \
              --jq '.statuses[] | select(.context == "kanban-guard") | .state')
            if [ "$state" != "${shown:-success}" ]; then
              gh api --silent "repos/$GITHUB_REPOSITORY/statuses/$head" -f context=kanban-guard -f state="$state" \
                -f description="Judged again after $GITHUB_REF_NAME moved" \
                -f target_url="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
            fi
          done
