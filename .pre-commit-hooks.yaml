# `verbose` is on because pre-commit would otherwise hide warnings.
- id: kanban-guard-pre-commit
  name: kanban-guard pre-commit
  description: Judge the staged change to the kanban board
  entry: kanban-guard pre-commit
  language: rust
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: "3.2.0"

- id: kanban-guard-prepare-commit-msg
  name: kanban-guard prepare-commit-msg
  description: Stamp the commits for which git runs no commit-msg
  entry: kanban-guard prepare-commit-msg
  language: rust
  stages: [prepare-commit-msg]
  always_run: true
  minimum_pre_commit_version: "3.2.0"

- id: kanban-guard-commit-msg
  name: kanban-guard commit-msg
  description: Stamp the author's claim on the message, and judge its claims
  entry: kanban-guard commit-msg
  language: rust
  stages: [commit-msg]
  always_run: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"

- id: kanban-guard-pre-push
  name: kanban-guard pre-push
  description: Judge the push as the server would
  entry: kanban-guard pre-push
  language: rust
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: "3.2.0"
