#!/usr/bin/env bash
# The one step of action.yml. Its inputs come as variables, so that none is ever read as shell.
set -euo pipefail

if ! command -v git-correx >/dev/null; then
  python3 -m venv "$RUNNER_TEMP/git-correx"
  "$RUNNER_TEMP/git-correx/bin/pip" install --quiet -- "${INPUT_PACKAGE:-$GITHUB_ACTION_PATH}"
  PATH=$PATH:$RUNNER_TEMP/git-correx/bin
fi

since=${INPUT_SINCE:-}
if [[ $since =~ ^0+$ ]]; then
  # This is what GitHub gives as the commit before a new branch's first push.
  since=
elif git show-ref --quiet --verify "refs/remotes/origin/$since" && ! git show-ref --quiet --verify "refs/heads/$since" &&
  [ "$since" != HEAD ]; then
  # The checkout of a pull request has no local branches.
  since=origin/$since
fi

arguments=()
[ -z "$since" ] || arguments+=("--since=$since")
[ "${INPUT_REQUIRE_EVIDENCE:-}" != true ] || arguments+=(--require-evidence)
arguments+=(--)
while IFS= read -r path; do
  [ -z "$path" ] || arguments+=("$path")
done <<<"${INPUT_PATHS:-}"

if [ -n "${INPUT_SARIF:-}" ]; then
  git-correx check --format sarif "${arguments[@]}" >"$INPUT_SARIF"
else
  git-correx check --format github "${arguments[@]}"
fi
