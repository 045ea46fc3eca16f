#!/bin/bash
# What a person would write in place of Pullwright: baseline.sh CLONE WORKTREE BRANCH AGENT
# With REPOSITORY_API, TOKEN and ISSUE set, it also makes the forge calls. It prints the time in milliseconds after each phase.
set -euo pipefail
clone=$1 worktree=$2 branch=$3 agent=$4

now() { echo $((${EPOCHREALTIME/./} / 1000)); }
forge() {
  [ -n "${REPOSITORY_API:-}" ] || return 0
  curl -fsS -o /dev/null -H "Authorization: token $TOKEN" -H 'Content-Type: application/json' \
    -X "$1" "$REPOSITORY_API${2:+/$2}" "${@:3}"
}
issue=issues/${ISSUE:-}

# Each call that Pullwright makes on the way, once. Gitea answers some with a refusal, to both.
for path in "$issue" "$issue/timeline" collaborators/maintainer/permission assignees teams "$issue/comments" \
  "$issue/labels" labels; do forge GET "$path" --no-fail; done
forge POST "$issue/labels" -d '{"labels": ["AI-processing"]}'
forge POST "$issue/comments" -d '{"body": "Working on it."}'

git -C "$clone" fetch --quiet origin
git -C "$clone" worktree add --quiet -b "$branch" "$worktree" origin/main
bwrap --unshare-all --die-with-parent --ro-bind /usr /usr --ro-bind-try /bin /bin --ro-bind-try /lib /lib \
  --ro-bind-try /lib64 /lib64 --proc /proc --dev /dev --bind "$worktree" /workspace --chdir /workspace sh -c "$agent"

git -C "$worktree" add --all
git -C "$worktree" -c user.name=Baseline -c user.email=baseline@example.com commit --quiet -m 'Edit one file'
now
git -C "$worktree" push --quiet origin "$branch"
now

for path in 'pulls?state=open' "pulls/main/$branch" ''; do forge GET "$path" --no-fail; done
forge POST pulls -d "{\"head\": \"$branch\", \"base\": \"main\", \"title\": \"Edit one file\", \"body\": \"Closes #${ISSUE:-}\"}"
now
git -C "$clone" worktree remove "$worktree"
now
