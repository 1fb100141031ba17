# Add this job to .gitlab-ci.yml, and turn on "Pipelines must succeed".
# Set two CI/CD variables: KANBAN_GUARD_SOURCE, a git URL of kanban-guard, and KANBAN_GUARD_COMMIT, a commit there.
kanban-guard:
  image: rust:1
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_DEPTH: "0"
  cache:
    key: kanban-guard-$KANBAN_GUARD_COMMIT
    paths: [.kanban-guard-build]
    when: always
  before_script:
    # Cargo builds nothing if the cache holds this commit.
    - >-
      cargo install --locked kanban-guard --root .kanban-guard-build
      --git "${KANBAN_GUARD_SOURCE:?}" --rev "${KANBAN_GUARD_COMMIT:?}"
    - export PATH="$PWD/.kanban-guard-build/bin:$PATH"
  script:
    # The runner fetches only the pipeline's own ref.
    - git fetch --quiet origin "+refs/heads/*:refs/remotes/origin/*"
    # After a force-push, no branch holds the old tip.
    - git cat-file -e "$CI_COMMIT_BEFORE_SHA" 2>/dev/null || git fetch --quiet origin "$CI_COMMIT_BEFORE_SHA" 2>/dev/null || true
    # The first run writes the report, and the second the log and the verdict.
    - kanban-guard check-range --format gitlab >gl-code-quality-report.json || true
    - kanban-guard check-range
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json
