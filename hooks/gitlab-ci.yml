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
    # The project that has the board, as in team/shop. The pipelines of its forks are judged by that board.
    KANBAN_GUARD_PROJECT: ""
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
          # Cargo builds nothing if the cache holds this commit. It runs outside the project, whose toolchain file and
          # cargo configuration would count.
          build=$PWD/.kanban-guard-build guard=$PWD/.kanban-guard-build/bin
          (cd / && cargo install --locked kanban-guard --root "$build" --git "$KANBAN_GUARD_SOURCE" --rev "$KANBAN_GUARD_PIN")
          ;;
      esac
      export PATH="$guard:$PATH"
  script:
    - |
      # The runner fetches only the pipeline's own ref. A fork's pipeline runs in the fork, whose board may be old.
      board=${CI_MERGE_REQUEST_PROJECT_URL:-${KANBAN_GUARD_PROJECT:+$CI_SERVER_URL/$KANBAN_GUARD_PROJECT}}
      if [ -z "$board" ] || [ "$board" = "$CI_PROJECT_URL" ]; then
        place=$CI_PIPELINE_SOURCE:${CI_COMMIT_BRANCH-}
        git fetch --quiet origin "+refs/heads/*:refs/remotes/origin/*"
        git remote set-head origin "$CI_DEFAULT_BRANCH"
        # After a force-push, no branch holds the old tip.
        git cat-file -e "$CI_COMMIT_BEFORE_SHA" 2>/dev/null || git fetch --quiet origin "$CI_COMMIT_BEFORE_SHA" 2>/dev/null || true
      else
        place=fork
        # A private project must list the fork under "Job token permissions".
        login='credential.helper=!echo username=gitlab-ci-token; echo "password=$CI_JOB_TOKEN" #'
        git -c "$login" fetch --quiet --prune "$board.git" "+refs/heads/*:refs/remotes/origin/*"
        default=$(git -c "$login" ls-remote --symref "$board.git" HEAD | sed -n 's|^ref: refs/heads/\(.*\)\sHEAD$|\1|p')
        export CI_DEFAULT_BRANCH=$default
        git remote set-head origin "$default"
        # Any branch of a fork may become a merge request, its own default branch too.
        [ "${CI_COMMIT_BRANCH-}" != "$KANBAN_GUARD_BOARD_BRANCH" ] || default=$KANBAN_GUARD_BOARD_BRANCH
        [ -n "${CI_COMMIT_TAG-}" ] || export CI_MERGE_REQUEST_TARGET_BRANCH_NAME=${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-$default}
      fi
    - |
      # The first run writes the report, and the second the log and the verdict.
      judge() {
        kanban-guard "$@" --format gitlab >gl-code-quality-report.json || true
        kanban-guard "$@"
      }
      case $place in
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
