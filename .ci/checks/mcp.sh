#!/usr/bin/env bash
# `kanban-guard mcp` with the official Python client, in both eras of the protocol.
# shellcheck source=.ci/sandbox.sh
. "$(dirname "$0")/../sandbox.sh"
need_pypi mcp==2.4.0
client() {
    "$installed/bin/python" "$project/.ci/checks/mcp_client.py" "$@"
}

for era in legacy 2026-07-28; do
    new_pushed_board "$era"
    (cd "../$era.git" && accepted kanban-guard install --server)
    for agent in agent-a agent-b; do
        git clone -q "../$era.git" "../$era-$agent"
        (cd "../$era-$agent" && become "$agent")
    done
    client story "$era" "$sandbox/$era-agent-a" "$sandbox/$era-agent-b"
    passed "a story goes from claim to review ($era)"
done

new_board alone
client memory auto "$PWD"
passed "a thousand calls do not grow the server"
