#!/usr/bin/env bash
# Puts the Colab copies that `blbf site --repository` wrote on the branch blbf-colab of origin.
# In your clone: bash .github/push-colab.sh [SITE]
# It only ever adds a commit to that branch, and leaves your files and branches as they are.
set -euo pipefail
copies="${1:-site}/colab"
branch=refs/heads/blbf-colab
stop() { echo "$1 Nothing was pushed." >&2; exit 2; }

[ -f "$copies/built-from.txt" ] ||
    stop "There are no copies in $copies. Run blbf site with --repository, and name its folder."
commit="$(cat "$copies/built-from.txt")"
[[ "$commit" != *-dirty ]] ||
    stop "Colab cannot install changes that were not committed. Commit, push and build again."
git fetch --quiet origin
[ -n "$(git for-each-ref --contains "$commit" refs/remotes/origin)" ] ||
    stop "Colab would install commit $commit, which origin lacks. Run git push first."

parent="$(git ls-remote origin "$branch" | cut -f1)"
if [ -n "$parent" ]; then
    git fetch --quiet origin "$branch"
    git cat-file -e "$parent:built-from.txt" 2>/dev/null ||
        stop "The branch blbf-colab of origin holds something else. Rename that branch."
fi

scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
repository="$(git rev-parse --absolute-git-dir)"
export GIT_INDEX_FILE="$scratch/index"
git -C "$copies" --git-dir="$repository" --work-tree=. add --force built-from.txt notebooks
new="$(git commit-tree ${parent:+-p "$parent"} -m "Copy $commit for Colab" "$(git write-tree)")"
git push --quiet origin "$new:$branch"
echo "The site's links to Colab now open the copies of commit $commit."
