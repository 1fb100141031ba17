# shellcheck shell=bash
# A real Gitea on loopback, with three users and the empty repository lead/board. To be sourced.
# shellcheck source=.ci/sandbox.sh
. "$(dirname "${BASH_SOURCE[0]}")/sandbox.sh"
need_debian curl:curl jq:jq ssh:openssh-client
need_conda gitea=1.25.5

home=$sandbox/gitea
password=only-for-this-check
free_port() {
    python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}
port=$(free_port) ssh_port=$(free_port)
mkdir "$home"

# Gitea refuses to run as root.
user=$(id -un)
on_server=(env -i HOME="$home" USER="$user" PATH="$PATH")
if [ "$UID" = 0 ]; then
    user=nobody
    on_server=(setpriv --reuid "$user" --regid "$(id -g "$user")" --clear-groups "${on_server[@]}" USER="$user")
fi
gitea=("${on_server[@]}" gitea --work-path "$home" --config "$home/app.ini")
cat >"$home/app.ini" <<END
RUN_USER = $user
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = $port
ROOT_URL = http://127.0.0.1:$port/
LOCAL_ROOT_URL = http://127.0.0.1:$port/
START_SSH_SERVER = true
SSH_LISTEN_HOST = 127.0.0.1
SSH_PORT = $ssh_port
SSH_SERVER_HOST_KEYS = $home/host-key
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = $home/gitea.db
SQLITE_TIMEOUT = 30000
SQLITE_JOURNAL_MODE = WAL
[repository]
ROOT = $home/repositories
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
END
ssh-keygen -q -t ed25519 -N '' -f "$home/host-key"
chown -R "$user" "$home"

accepted "${gitea[@]}" migrate
for login in lead agent-a agent-b; do
    accepted "${gitea[@]}" admin user create --username "$login" --email "$login@example.com" --password "$password" \
        --must-change-password=false
done
"${gitea[@]}" web >"$sandbox/gitea.log" 2>&1 &
server=$!
stop() {
    [ $? = 0 ] || tail -n 30 "$sandbox/gitea.log"
    kill -KILL "$server" 2>/dev/null || true
    wait "$server" 2>/dev/null || true
    # A git that it started may still be writing.
    rm -rf "$sandbox" 2>/dev/null || { sleep 2 && rm -rf "$sandbox"; } || true
}
trap stop EXIT

# api LOGIN METHOD PATH [JSON]
api() {
    curl -sS --fail-with-body --max-time 120 -u "$1:$password" -X "$2" -H 'Content-Type: application/json' \
        ${4:+--data "$4"} "http://127.0.0.1:$port/api/v1/$3"
}

# Gitea starts, and examines a pull request, in its own time.
eventually() {
    for _ in {1..240}; do
        "$@" && return
        sleep 0.5
    done
    fail "$* never succeeded"$'\n'"$said"
}

url_for() {
    echo "http://$1:$password@127.0.0.1:$port/lead/board.git"
}

# Goes to a fresh clone, whose author and pusher is the login given.
clone_as() {
    cd "$(mktemp -d "$sandbox/$1.XXXX")"
    git clone -q "$(url_for "$1")" .
    become "$1"
}

# open_pull BRANCH GENERATION: pushes work on WB-001, and sets `pull` to the path of its pull request.
open_pull() {
    git checkout -qb "$1"
    echo "$1" >"$1.txt"
    git add -A
    git commit -qm "Work on $1" -m "Kanban-Claim: WB-001 generation=$2"
    accepted git push origin "$1"
    # The branch reaches Gitea's database after the push has returned.
    eventually accepted_by_api "$(git config user.name)" POST repos/lead/board/pulls \
        "{\"head\": \"$1\", \"base\": \"main\", \"title\": \"Work\"}"
    pull=repos/lead/board/pulls/$(jq -e .number <<<"$said")
}

accepted_by_api() {
    said=$(api "$@" 2>&1)
}

# merge_ends STYLE WORDS [MESSAGE]: whether a merge of the pull request is answered so. No words stand for success.
merge_ends() {
    if accepted_by_api lead POST "$pull/merge" "{\"Do\": \"$1\", \"MergeMessageField\": \"${3-}\"}"; then
        [ -z "$2" ] || fail "the pull request was merged"
    else
        [[ -n $2 && $said == *"$2"* ]]
    fi
}

eventually accepted_by_api lead GET version
accepted api lead POST user/repos '{"name": "board", "default_branch": "main"}'
for login in agent-a agent-b; do
    accepted api lead PUT "repos/lead/board/collaborators/$login" '{"permission": "write"}'
done
