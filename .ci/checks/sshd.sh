#!/usr/bin/env bash
# The board commands over a real sshd on loopback: connections that it drops, keys that it refuses, and an outage.
# shellcheck source=.ci/sandbox.sh
. "$(dirname "$0")/../sandbox.sh"
need_debian ssh:openssh-client
dpkg -s libnss-wrapper >/dev/null 2>&1 || need_debian libnss_wrapper.so:libnss-wrapper
need_conda openssh=10.5p1

# sshd runs without privileges, and sees one account: its own, with a shell.
user=$(id -un) home=$sandbox/server
[ "$UID" != 0 ] || user=nobody
mkdir "$home"
echo "git:*:$(id -u "$user"):$(id -g "$user")::$home:/bin/sh" >passwd
sshd=(env LD_PRELOAD=libnss_wrapper.so NSS_WRAPPER_PASSWD="$sandbox/passwd" NSS_WRAPPER_GROUP=/etc/group "$installed/bin/sshd")
[ "$UID" != 0 ] || sshd=(setpriv --reuid "$user" --regid "$(id -g "$user")" --clear-groups "${sshd[@]}")
git config --global safe.directory '*'

ssh-keygen -q -t ed25519 -N '' -f "$home/key"
for key in writer reader stranger; do
    ssh-keygen -q -t ed25519 -N '' -f "$key"
done
cat >bin/read-only <<'END'
#!/bin/sh
case $SSH_ORIGINAL_COMMAND in
    git-upload-pack*) exec git shell -c "$SSH_ORIGINAL_COMMAND" ;;
    *) echo 'ERROR: This key may only read.' >&2 && exit 1 ;;
esac
END
chmod +x bin/read-only
printf '%s\ncommand="%s" %s\n' "$(cat writer.pub)" "$sandbox/bin/read-only" "$(cat reader.pub)" >authorized_keys

port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
cat >sshd_config <<END
ListenAddress 127.0.0.1:$port
HostKey $home/key
AuthorizedKeysFile $sandbox/authorized_keys
AuthenticationMethods publickey
StrictModes no
PidFile none
PerSourcePenalties no
# It drops every connection that starts while two others are logging in.
MaxStartups 2
END
echo "[127.0.0.1]:$port $(cat "$home/key.pub")" >known_hosts

server=''
trap '[ -z "$server" ] || kill "$server"; rm -rf "$sandbox"' EXIT
start_sshd() {
    "${sshd[@]}" -D -f "$sandbox/sshd_config" -E "$home/log" &
    server=$!
    for _ in $(seq 100); do
        ! ssh-keyscan -t ed25519 -p "$port" 127.0.0.1 >/dev/null 2>&1 || return 0
        sleep 0.1
    done
    fail "sshd did not start: $(cat "$home/log")"
}

# clone_as NAME KEY
clone_as() {
    git clone -q "$sandbox/board.git" "$sandbox/$1"
    cd "$sandbox/$1"
    become "$1"
    git remote set-url origin "ssh://git@127.0.0.1:$port$sandbox/board.git"
    git config core.sshCommand "ssh -F none -o IdentityAgent=none -o UserKnownHostsFile=$sandbox/known_hosts -i $sandbox/$2"
}

times_landed() {
    git -C "$sandbox/board.git" show main:kanban/stories/WB-001.md | grep -c "$1" || true
}

new_pushed_board board
(cd ../board.git && accepted kanban-guard install --server)
chown -R "$user" "$home" ../board.git
start_sshd

workers=()
for number in 1 2 3 4 5 6; do
    clone_as "worker-$number" writer
done
for number in 1 2 3 4 5 6; do
    (cd "$sandbox/worker-$number" && accepted kanban-guard note WB-001 -m "From worker $number" --timeout 120) &
    workers+=($!)
done
for worker in "${workers[@]}"; do
    wait "$worker"
done
grep -qi MaxStartups "$home/log" || fail "sshd dropped no connection: $(cat "$home/log")"
[ "$(times_landed 'From worker')" = 6 ] || fail "six notes landed $(times_landed 'From worker') times"
passed "a fleet that starts at once gets past the connections that sshd drops"

# The connection breaks after the branch has moved, and before the server has said so.
clone_as agent-a writer
cat >../board.git/hooks/reference-transaction <<'END'
#!/bin/sh
[ "$1" != committed ] || { rm "$0" && kill -9 $PPID; }
END
chmod +x ../board.git/hooks/reference-transaction
accepted kanban-guard note WB-001 -m 'Only once'
[ ! -e ../board.git/hooks/reference-transaction ] || fail "the connection was not broken"
[ "$(times_landed 'Only once')" = 1 ] || fail "one note landed $(times_landed 'Only once') times"
passed "a push whose answer is lost lands once"

clone_as agent-b reader
accepted kanban-guard list
! said=$(kanban-guard claim --format json) || fail "a key that may only read has claimed"
says 'may only read'
says '"attempts":1'
clone_as agent-c stranger
! said=$(kanban-guard claim 2>&1) || fail "an unknown key has claimed"
says 'Permission denied'
passed "a key that is turned away gets sshd's words"

kill "$server"
wait "$server" || true
server=''
cd "$sandbox/agent-a"
! said=$(kanban-guard claim 2>&1) || fail "a claim landed without a server"
says 'Connection refused'
accepted kanban-guard list
says WB-001
start_sshd
accepted kanban-guard claim
passed "offline a claim fails and a list shows what was fetched, until the server is back"
