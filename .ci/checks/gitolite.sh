#!/usr/bin/env bash
# Both recipes of docs/servers.md on a real gitolite. A script stands in for sshd.
# shellcheck source=.ci/sandbox.sh
. "$(dirname "$0")/../sandbox.sh"
need_debian perl:perl

# Installing the package would also install and start an SSH server.
unpacked_from_debian() {
    mkdir -p "$installed" && cd "$installed" || return
    apt-get download -qq "$1" || { apt-get update -qq && apt-get download -qq "$1"; } || return
    dpkg -x ./*.deb . &&
        sed -i "s|/usr/share/gitolite3|$installed&|" usr/bin/gitolite usr/share/gitolite3/gitolite-shell
}
install_once unpacked_from_debian . gitolite3
export PATH=$installed/usr/bin:$installed/usr/share/gitolite3:$PATH
home=$sandbox/hosting

# As for a user's line in authorized_keys. The host in an address is the user's name.
cat >bin/no-ssh <<END
#!/bin/sh
HOME='$home' SSH_CONNECTION='127.0.0.1 1 127.0.0.1 22' SSH_ORIGINAL_COMMAND=\$2 exec gitolite-shell "\$1"
END
chmod +x bin/no-ssh
export GIT_SSH=$sandbox/bin/no-ssh GIT_SSH_VARIANT=simple

mkdir "$home"
# Gitolite reads its configuration only from a branch named master.
accepted env -u GIT_CONFIG_GLOBAL HOME="$home" gitolite setup -a lead
git clone -q lead:gitolite-admin
printf 'repo project other\n    RW+ = @all\n' >>gitolite-admin/conf/gitolite.conf
git -C gitolite-admin commit -qam 'Add the projects'
accepted git -C gitolite-admin push

# try_recipe NUMBER REPOSITORY
try_recipe() {
    accepted env HOME="$home" sh -ec "$(documented servers.md '## gitolite' "$1" | sed "s|/usr/local/bin|$sandbox/bin|")"
    git -C "$home/repositories/$2.git" symbolic-ref HEAD refs/heads/main
    new_board "$2"
    accepted git push "lead:$2" main
    echo 'mode: warn' >>.kanban-guard.yaml
    git commit -qam Relax
    refused policy-change git push "agent-a:$2" main
    says 'agent-a pushed it'
    git reset -q --hard HEAD~
    become agent-a
    claim WB-001 1
    accepted git push "agent-a:$2" main
    jump
    git commit -qam Jump
    refused illegal-transition git push "agent-a:$2" main
    cd "$home/repositories/$2.git"
    accepted kanban-guard doctor
    says 'gitolite names the pusher'
}

try_recipe 1 project
passed "gitolite, for one repository"
accepted kanban-guard uninstall
try_recipe 2 other
passed "gitolite, for every repository"
