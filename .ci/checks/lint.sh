#!/usr/bin/env bash
# The linters and type checkers of every script in the repository.
# shellcheck source=.ci/tools.sh
. "$(dirname "$0")/../tools.sh"
cd "$project"

# Sets `files` to those that match, whether they are committed yet or not, and fails if there are none.
find_files() {
    mapfile -t files < <(git ls-files --cached --others --exclude-standard -- "$@")
    [ ${#files[@]} -gt 0 ]
}

need_debian shellcheck:shellcheck
find_files '*.sh' .ci/run
shellcheck --external-sources "${files[@]}"

if find_files '*.py'; then
    need_pypi ruff==0.17.8 mypy==2.5.0
    ruff check --no-cache --line-length 120 "${files[@]}"
    ruff format --no-cache --line-length 120 --check "${files[@]}"
    # Each script stands alone. What it imports from outside is installed by the check that runs it.
    for file in "${files[@]}"; do
        mypy --strict --ignore-missing-imports --cache-dir "$target/mypy" "$file"
    done
fi

if find_files '*.js' '*.mjs' '*.cjs'; then
    need_npm oxlint@1.99.0
    oxlint --deny-warnings "${files[@]}"
    need_npm typescript@5.9.3 @types/node@20.19.25
    "$installed/node_modules/.bin/tsc" --noEmit --strict --allowJs --checkJs --skipLibCheck --module nodenext \
        --lib es2022,dom,dom.iterable --typeRoots "$installed/node_modules/@types" --types node "${files[@]}"
fi
