# shellcheck shell=bash disable=SC2034
# A guarded server whose board the commands made, with work that waits for lead. To be sourced.
# shellcheck source=.ci/browser.sh
. "$(dirname "${BASH_SOURCE[0]}")/browser.sh"

# hand_in AGENT ID EVIDENCE COMMAND...: the command writes the story's code.
hand_in() {
    local agent=$1 id=$2 evidence=$3
    shift 3
    cd "$sandbox/$agent" || exit
    accepted kanban-guard claim "$id"
    git switch -qc "wb-$id" origin/main
    "$@"
    git add -A
    accepted git commit -qm "Work on story $id"
    accepted git push -qu origin "wb-$id"
    accepted kanban-guard move --to in-review --tick all --evidence "$evidence"
    cd "$sandbox/shop" || exit
}

add_totals() {
    cat >report.py <<'END'
import csv
from collections import Counter


def export(orders, out):
    """Write the open orders as CSV, then a total for each day."""
    writer = csv.writer(out)
    writer.writerow(["order", "day", "amount"])
    totals = Counter()
    for order in orders:
        if order.is_open:
            writer.writerow([order.id, order.day, order.amount])
            totals[order.day] += order.amount
    for day, amount in sorted(totals.items()):
        writer.writerow(["total", day, amount])
END
    cat >test_report.py <<'END'
def test_each_day_has_a_total(exported):
    assert exported[-1] == ["total", "2026-06-02", "75"]


def test_closed_orders_are_left_out(exported):
    assert "A-17" not in [row[0] for row in exported]
END
}

new_pushed_board shop
add_totals
rm test_report.py
sed -i '/Counter\|totals\|"total"/d; s/, then a total for each day//' report.py
git add report.py
git commit -qm 'Export the orders'
git push -q
(cd ../shop.git && accepted kanban-guard install --server)
for agent in agent-a agent-b; do
    git clone -q ../shop.git "../$agent"
    (cd "../$agent" && become "$agent" && accepted kanban-guard install)
done
accepted kanban-guard new 'Total each day in the export' --status ready --points 3 --acceptance-owner lead \
    --story 'As a clerk, I want a total for each day, so that I can file the report without a spreadsheet.' \
    --criterion 'Each day has one total' --criterion 'Closed orders count toward no total'
hand_in agent-a 3 '14 tests pass, two of them new.' add_totals

# Starts lead's desk, and sets `address`.
open_desk() {
    mkfifo "$sandbox/address"
    kanban-guard serve --port 0 --every 1 >"$sandbox/address" &
    desk=$!
    trap 'kill "$desk"; rm -rf "$sandbox"' EXIT
    read -r _ _ _ _ address <"$sandbox/address"
}
