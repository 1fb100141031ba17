#!/usr/bin/env bash
# `serve` in headless Chromium, against a guarded server. With PICTURES=FOLDER, screenshots are kept there.
pictures=${PICTURES:+$(realpath -m "$PICTURES")}
# shellcheck source=.ci/desk.sh
. "$(dirname "$0")/../desk.sh"

markup='</pre></title><script>window.injected = 1</script><img src="logo.png" onerror="window.injected = 1">'
add_markup() {
    printf '%s\n\342\200\256reversed\n%02000d\n' "$markup" 0 >'<b>page.html'
    printf '\0\1' >logo.png
}
accepted kanban-guard new "$markup" --status ready --points 1 --criterion '[Run](javascript:window.injected=1)' \
    --story "$markup ![Logo](https://example.invalid/logo.png)"
hand_in agent-b 4 "$markup" add_markup
(cd ../agent-a && accepted kanban-guard block 2 --owner lead --action 'Choose CSV or PDF')
open_desk
"$python" "$project/.ci/checks/desk.py" "$address" "$sandbox" "$pictures"
passed "the desk works in Chromium"
