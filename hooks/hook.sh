#!/bin/sh
# kanban-guard hook: `kanban-guard install` writes this file, and `kanban-guard uninstall` takes it away.
# Do not edit it. Put your own commands in an executable file with this hook's name, in the folder that `kept` names
# below; they run first. Where `kept` is empty, put them in a hook of their own.
# It also works as it is, copied under the name of a hook.
hook=${0##*/}
# The binary. Empty where this file may be committed, because the path differs from machine to machine.
guard=
# The folder, beside this one, that keeps the hook which was here first.
kept=

[ -x "$guard" ] || guard=$(git config --type=path --get kanban-guard.path)
[ -x "$guard" ] || guard=$(command -v kanban-guard)
if [ ! -x "$guard" ]; then
    mend="install the binary again, then run 'kanban-guard install' in this repository."
    [ "$hook" != pre-receive ] || mend="have the server's administrator install it and run 'kanban-guard install --server'."
    # GitLab shows only the lines with its prefix.
    printf "${GL_ID:+GL-HOOK-ERR: }%s\n" \
        "error: the $hook hook cannot find kanban-guard, so nothing is accepted" "  help: $mend" >&2
    exit 2
fi

here=${0%/*}
# If the earlier hook is what called this one, running it again would never end.
if [ -z "$kept" ] || [ ! -x "$here/../$kept/$hook" ] || [ "${KANBAN_GUARD_CHAINED-}" = "$hook $PWD" ]; then
    exec "$guard" "$hook" "$@"
fi

# The earlier hook has kept its name and its depth, and finds the files that were beside it through links.
here=$(CDPATH='' cd -P -- "$here" && pwd)
kept=${here%/*}/$kept
for sibling in "$here"/*; do
    case ${sibling##*/} in
        pre-commit | prepare-commit-msg | commit-msg | pre-push | pre-receive | *.sample) ;;
        *) [ -e "$kept/${sibling##*/}" ] || command -p ln -s "../${here##*/}/${sibling##*/}" "$kept/" 2>/dev/null ;;
    esac
done

# Both hooks read the refs of a push. The dot keeps the last newline.
input=.
case $hook in pre-push | pre-receive) input=$(command -p cat && echo .) || exit 2 ;; esac
# The guard goes last, to judge what the earlier hook may have changed.
printf %s "${input%.}" | KANBAN_GUARD_CHAINED="$hook $PWD" "$kept/$hook" "$@" || exit
printf %s "${input%.}" | "$guard" "$hook" "$@"
