#!/usr/bin/env bash
# The page of `report --html` in headless Chromium. With PICTURES=FOLDER, screenshots are kept there.
pictures=${PICTURES:+$(realpath -m "$PICTURES")}
# shellcheck source=.ci/browser.sh
. "$(dirname "$0")/../browser.sh"

write_page empty 0
write_page small 5
write_page hostile 40 --hostile
write_page large 2000
# The arrow from the first to the last skips a column.
new_board chain
accepted kanban-guard new --from - <<'END'
- {key: second, title: Second, depends_on: 1}
- {key: third, title: Third, depends_on: second}
- {title: Last, depends_on: [1, third]}
END
accepted kanban-guard report --html ../chain.html
"$python" "$project/.ci/checks/page.py" "$sandbox" "$pictures"
passed "the page works in Chromium"
