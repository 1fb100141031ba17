#!/usr/bin/env bash
# Makes docs/report.png from a generated board, after `cargo build`.
# shellcheck source=.ci/browser.sh
. "$(dirname "$0")/browser.sh"
need_debian pngquant:pngquant

write_page demo 60
chromium --headless --no-sandbox --disable-background-networking --hide-scrollbars --window-size=1200,1120 \
    --user-data-dir="$sandbox/profile" --screenshot=demo.png "file://$sandbox/demo.html" 2>/dev/null
pngquant --force --strip --nofs --output "$project/docs/report.png" 128 demo.png
