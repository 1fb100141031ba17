# This is .gitlab/kanban-guard.yml, which .gitlab-ci.yml includes on the default branch and on the board branch.
# Turn on "Pipelines must succeed".
kanban-guard:
  # The job has no `rules`, so it joins the pipelines that the project has. Rules for merge requests could start a
  # pipeline of this job alone, and "Pipelines must succeed" would then ignore the project's tests.
  # Only if your own jobs have such rules, and there is no `workflow:rules`, give this job the same:
  #
  # rules:
  #   - if: $CI_PIPELINE_SOURCE == "merge_request_event" || $CI_COMMIT_BRANCH
  stage: test
  needs: []
  image: rust:1
  inherit:
    default: [tags]
  variables:
    # Either the URL of a .tar.gz of kanban-guard and its SHA-256, or a git URL and a commit to build.
    KANBAN_GUARD_SOURCE: ""
    KANBAN_GUARD_PIN: ""
    KANBAN_GUARD_BOARD_BRANCH: kanban
    # Make it `commits` if the project's squash commit template has %{all_commits}.
    KANBAN_GUARD_SQUASH_MESSAGE: title
    GIT_DEPTH: "0"
  cache:
    key: kanban-guard-$KANBAN_GUARD_PIN
    paths: [.kanban-guard-build]
    when: always
  before_script:
    - |
      : "${KANBAN_GUARD_SOURCE:?set it in this file}" "${KANBAN_GUARD_PIN:?set it in this file}"
      case $KANBAN_GUARD_SOURCE in
        *.tar.gz)
          guard=$(mktemp -d)
          curl -fsSL --retry 3 -o "$guard/archive" "$KANBAN_GUARD_SOURCE"
          echo "$KANBAN_GUARD_PIN  $guard/archive" | sha256sum -c
          tar -xzf "$guard/archive" --strip-components=1 -C "$guard"
          ;;
        *)
          # Cargo builds nothing if the cache holds this commit.
          cargo install --locked kanban-guard --root .kanban-guard-build --git "$KANBAN_GUARD_SOURCE" --rev "$KANBAN_GUARD_PIN"
          guard=$PWD/.kanban-guard-build/bin
          ;;
      esac
      export PATH="$guard:$PATH"
  script:
    # The runner fetches only the pipeline's own ref.
    - git fetch --quiet origin "+refs/heads/*:refs/remotes/origin/*"
    - git remote set-head origin "$CI_DEFAULT_BRANCH"
    # After a force-push, no branch holds the old tip.
    - git cat-file -e "$CI_COMMIT_BEFORE_SHA" 2>/dev/null || git fetch --quiet origin "$CI_COMMIT_BEFORE_SHA" 2>/dev/null || true
    - |
      # The first run writes the report, and the second the log and the verdict.
      judge() {
        kanban-guard "$@" --format gitlab >gl-code-quality-report.json || true
        kanban-guard "$@"
      }
      case $CI_PIPELINE_SOURCE:${CI_COMMIT_BRANCH-} in
        push:"$KANBAN_GUARD_BOARD_BRANCH") judge check-range; judge audit --offline ;;
        push:"$CI_DEFAULT_BRANCH") judge check-range ;;
        *:"$KANBAN_GUARD_BOARD_BRANCH" | *:"$CI_DEFAULT_BRANCH") judge audit --offline ;;
        # A branch's pipeline also counts for a merge request that is opened later, so none may pass unjudged.
        *) judge check-range --unguarded-too ;;
      esac
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json
