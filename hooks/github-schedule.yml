# This is .github/workflows/kanban-guard-schedule.yml. A push can skip its own run, or remove the workflow from the
# board branch, so the audit also runs every hour. In a private repository that bills at least 720 minutes a month.
#
# It is a file of its own because GitHub disables a workflow that has a schedule after 60 idle days in a public
# repository, which would stop the required check too.
name: kanban-guard schedule

on:
  schedule:
    - cron: "23 * * * *"

permissions:
  contents: read
  pull-requests: read
  statuses: write

jobs:
  hourly:
    uses: ./.github/workflows/kanban-guard.yml
