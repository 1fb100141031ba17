#!/usr/bin/env bash
# One static binary, unoptimised to save time, in each of the packages that a release has.
# shellcheck source=.ci/sandbox.sh
. "$(dirname "$0")/../sandbox.sh"
need_debian readelf:binutils curl:curl
need_conda actionlint=1.7.12
need_pypi pre-commit==4.7.0
need_pypi maturin==1.17.0

accepted actionlint "$project/.github/workflows/release.yml"
accepted "$project/packaging/build.sh" --profile dev --out packages
"$project/packaging/try.sh" packages

read -r sum archive < <(grep 'tar.gz$' packages/SHA256SUMS)
accepted "$project/install.sh" --prefix prefix --package "file://$sandbox/packages/$archive" --sha256 "$sum"
accepted readelf --program-headers --dynamic prefix/bin/kanban-guard
[[ $said != *INTERP* && $said != *NEEDED* ]] || fail "it needs shared libraries:"$'\n'"$said"
passed "install.sh downloads the archive, whose binary needs no library"

rm bin/kanban-guard
export PRE_COMMIT_HOME=$sandbox/pre-commit-cache
new_pushed_board board
documented install.md '### pre-commit' 2 | sed "s|WHEEL|$(echo "$sandbox"/packages/*.whl)|" >.pre-commit-config.yaml
git add -A
accepted pre-commit install
accepted git commit -m 'Set up pre-commit'
refused unknown-claim git commit --allow-empty -m 'Kanban-Claim: WB-404 generation=1'
jump
refused illegal-transition git commit -am Jump
accepted git commit --no-verify -am Jump
refused illegal-transition git push
accepted "$sandbox/prefix/bin/kanban-guard" doctor
passed "pre-commit installs the wheel, and runs all three hooks from it"
