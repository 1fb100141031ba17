#!/usr/bin/env bash
# Makes docs/desk.png from a board that the commands make, and docs/report.png from a generated one, after `cargo build`.
# shellcheck source=.ci/desk.sh
. "$(dirname "$0")/desk.sh"
need_debian pngquant:pngquant

# picture NAME WIDTH,HEIGHT ADDRESS
picture() {
    chromium --headless --no-sandbox --disable-background-networking --hide-scrollbars --window-size="$2" \
        --user-data-dir="$sandbox/profile" --screenshot="$sandbox/$1.png" "$3" 2>/dev/null
    pngquant --force --strip --nofs --output "$project/docs/$1.png" 128 "$sandbox/$1.png"
}

open_desk
picture desk 1200,1000 "${address/\/\?//story/WB-003?}"
cd "$sandbox"
write_page demo 60
picture report 1200,1120 "file://$sandbox/demo.html"
