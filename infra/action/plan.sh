#!/usr/bin/env bash
# The action's first half. It reads the pull request's files, so it must have no credential within reach.
set -euo pipefail

refuse() {
  echo "::error::$1"
  exit 2
}

if [[ $GITHUB_EVENT_NAME == pull_request_target ]]; then
  refuse 'Run this on pull_request. Under pull_request_target, a fork is read beside your secrets.'
fi
# A kustomization can put any file of the checkout into a ConfigMap, and so into the comment.
if git config --includes --local --get-regexp '^http\..*extraheader$' >/dev/null; then
  refuse 'The checkout holds a token. Give actions/checkout "persist-credentials: false".'
fi

if [[ -z ${PLAN_BASE:-} ]] && ! { [[ $(git rev-parse HEAD) == "$GITHUB_SHA" ]] && git rev-parse -q --verify 'HEAD^2' >/dev/null; }; then
  refuse 'The checkout is not the merge commit with its parents. Give actions/checkout "fetch-depth: 2" and no ref, or set base.'
fi
base=$(git rev-parse -q --verify --end-of-options "${PLAN_BASE:-HEAD^1}^{commit}") || refuse 'The checkout lacks the base. Fetch it.'
[[ ! -e $base ]] || refuse "The file $base would be taken for the old side. Rename it."

mapfile -t paths < <(sed -E 's/^[[:space:]]+|[[:space:]]+$//g; /^$/d' <<<"$PLAN_PATHS")
read -r -d '' -a args <<<"${PLAN_ARGS:-}" || true
[[ -z ${PLAN_FAIL_ON:-} ]] || args+=(--fail-on "$PLAN_FAIL_ON")

scratch=$(mktemp -d "$RUNNER_TEMP/hubfn.XXXXXX")
comment=$scratch/comment.md
status=0

# Warnings quote the pull request's text, which must not pass for a command to the runner.
resume=$(node -p 'crypto.randomUUID()')
echo "::stop-commands::$resume"
# --no-project leaves its hubfn.config.ts unread. Kustomize gets none of the job's variables, and an empty home.
env -i PATH="$PATH" HOME="$scratch" node "$GITHUB_ACTION_PATH/dist/hubfn.js" \
  plan --no-project --offline --base "$base" --output markdown "${args[@]}" -- "${paths[@]}" 2>&1 >"$comment" || status=$?
echo "::$resume::"

# An earlier comment must not go on standing for this commit.
if [[ ! -s $comment ]]; then
  printf '### hubfn plan failed\n\n[The log](%s) says why.\n' \
    "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID" >"$comment"
fi
cat "$comment" >>"$GITHUB_STEP_SUMMARY"
echo "comment=$comment" >>"$GITHUB_OUTPUT"
exit "$status"
