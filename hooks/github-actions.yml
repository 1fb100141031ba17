# This is .github/workflows/kanban-guard.yml, on the default branch and on the board branch.
# Require the check `kanban-guard` on the default branch, and never on a board branch that takes direct pushes.
name: kanban-guard

on:
  # A pull request runs its own copy of this file, so have a code owner review changes to it. `pull_request_target`
  # would run the default branch's copy, but a public repository needs an Actions policy that allows it.
  # The request's commits are only read. Add no step that runs them. `edited` covers a change of the target branch.
  pull_request:
    types: [opened, reopened, synchronize, edited]
  merge_group:
  push:
    branches: [main, kanban] # The default branch and the board branch.
  workflow_call: # By kanban-guard-schedule.yml.
  workflow_dispatch:

env:
  # Either the URL of a .tar.gz of kanban-guard and its SHA-256, or a git URL and a commit to build.
  KANBAN_GUARD_SOURCE: ""
  KANBAN_GUARD_PIN: ""

permissions:
  contents: read
  pull-requests: read
  statuses: write

# Of a burst of pushes to a board branch of its own, only the first and the last are run. The audit covers the rest.
concurrency:
  group: kanban-guard-${{ github.event_name == 'push' && github.ref_name != github.event.repository.default_branch && github.ref || github.run_id }}

jobs:
  kanban-guard:
    # A check belongs to a commit, so only a run that judges a proposal may have the required name.
    name: ${{ (github.event.pull_request || github.event.merge_group) && 'kanban-guard' || 'kanban-guard audit' }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0

      - id: cache
        if: ${{ !endsWith(env.KANBAN_GUARD_SOURCE, '.tar.gz') }}
        uses: actions/cache/restore@v5
        with:
          path: ${{ runner.temp }}/kanban-guard
          key: kanban-guard-${{ runner.os }}-${{ runner.arch }}-${{ env.KANBAN_GUARD_PIN }}

      - id: install
        name: Install the guard
        # Outside the checkout, whose cargo configuration would count.
        working-directory: ${{ runner.temp }}
        run: |
          : "${KANBAN_GUARD_SOURCE:?set it in this file}" "${KANBAN_GUARD_PIN:?set it in this file}"
          if [[ $KANBAN_GUARD_SOURCE == *.tar.gz ]]; then
            curl -fsSL --retry 3 -o kanban-guard.tar.gz "$KANBAN_GUARD_SOURCE"
            sha256sum --check <<<"$KANBAN_GUARD_PIN  kanban-guard.tar.gz"
            mkdir -p kanban-guard/bin
            tar -xzf kanban-guard.tar.gz --strip-components=1 -C kanban-guard/bin
          elif [ ! -x kanban-guard/bin/kanban-guard ]; then
            cargo install --locked kanban-guard --root kanban-guard --git "$KANBAN_GUARD_SOURCE" --rev "$KANBAN_GUARD_PIN"
          fi
          echo "$PWD/kanban-guard/bin" >>"$GITHUB_PATH"

      # Saved at once, because a refusal fails the job.
      - if: steps.cache.outcome == 'success' && steps.cache.outputs.cache-hit != 'true'
        uses: actions/cache/save@v5
        with:
          path: ${{ runner.temp }}/kanban-guard
          key: ${{ steps.cache.outputs.cache-primary-key }}

      - id: fetch
        name: Fetch the branches
        run: |
          git fetch --quiet origin '+refs/heads/*:refs/remotes/origin/*'
          git remote set-head origin --auto

      - id: judge
        name: Judge the change
        if: github.event_name != 'schedule' && github.event_name != 'workflow_dispatch'
        env:
          # No branch holds the head of a fork's pull request, or what a force-push replaced.
          WANTED: ${{ github.event.pull_request.head.sha || github.event.forced && github.event.before || '' }}
        run: |
          [ -z "$WANTED" ] || git fetch --quiet origin "$WANTED"
          kanban-guard check-range

      - id: audit
        name: Audit the board branch
        if: ${{ !cancelled() && steps.fetch.outcome == 'success' && !github.event.pull_request && !github.event.merge_group }}
        run: kanban-guard audit --offline

      # A pull request that was green goes stale when its story is reclaimed. A failed status under the name of the
      # required check blocks its merge, until a new commit or a later run clears it.
      - id: again
        name: Judge the open pull requests again
        if: ${{ !cancelled() && steps.audit.outcome != 'skipped' }}
        env:
          GH_TOKEN: ${{ github.token }}
          # One request lists a hundred pull requests, each with the status that it shows.
          QUERY: |
            query($owner: String!, $name: String!, $endCursor: String) {
              repository(owner: $owner, name: $name) {
                pullRequests(states: OPEN, first: 100, after: $endCursor) {
                  pageInfo { hasNextPage endCursor }
                  nodes {
                    number baseRefName headRefOid
                    author { __typename login ... on User { databaseId } ... on Bot { databaseId } }
                    commits(last: 1) { nodes { commit { status { context(name: "kanban-guard") { state } } } } }
                  }
                }
              }
            }
          # Each becomes the event that its own run had.
          AS_EVENTS: |
            .data.repository.pullRequests.nodes[] | {
              shown: (.commits.nodes[0].commit.status.context.state // "success" | ascii_downcase),
              pull_request: {
                number, base: {ref: .baseRefName}, head: {sha: .headRefOid},
                user: (.author | {id: .databaseId, login: (if .__typename == "Bot" then .login + "[bot]" else .login end)})
              }
            }
        run: |
          pulls=$RUNNER_TEMP/pulls.json event=$RUNNER_TEMP/pull.json unjudged=0
          while :; do
            posted=0
            gh api graphql --paginate -f owner="${GITHUB_REPOSITORY%/*}" -f name="${GITHUB_REPOSITORY#*/}" \
              -f query="$QUERY" >"$pulls"
            jq -r "$AS_EVENTS | .pull_request.head.sha" "$pulls" | git fetch --quiet --stdin origin
            while read -r -u 3 pull; do
              printf '%s\n' "$pull" >"$event"
              read -r number head shown < <(jq -r '[.pull_request | .number, .head.sha] + [.shown] | @tsv' "$event")
              echo "Pull request $number"
              code=0
              GITHUB_EVENT_NAME=pull_request GITHUB_EVENT_PATH=$event kanban-guard check-range --format human || code=$?
              case $code in
                0) state=success ;;
                1) state=failure ;;
                *) echo "::error::Pull request $number could not be judged, and keeps its status" && unjudged=1 && continue ;;
              esac
              if [ "$state" != "$shown" ]; then
                posted=1
                gh api --silent "repos/$GITHUB_REPOSITORY/statuses/$head" -f context=kanban-guard -f state="$state" \
                  -f description="Judged again after the board changed" \
                  -f target_url="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
              fi
            done 3< <(jq -c "$AS_EVENTS" "$pulls")
            # If the board has moved meanwhile, this run may have overwritten the verdict of a newer one.
            [ "$posted" = 1 ] || break
            judged=$(git for-each-ref refs/remotes/origin)
            git fetch --quiet origin '+refs/heads/*:refs/remotes/origin/*'
            [ "$(git for-each-ref refs/remotes/origin)" != "$judged" ] || break
          done
          exit "$unjudged"
