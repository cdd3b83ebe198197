#!/usr/bin/env bash
# Installs the server and the client outside the checkout, as a user would, and uses each.
# The git install takes the last commit.
set -euo pipefail
root="$(cd "$(dirname "$0")/.." && pwd)"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
export npm_config_audit=false npm_config_fund=false npm_config_loglevel=error npm_config_prefer_offline=true

cd "$root"
server="$scratch/$(npm pack --pack-destination "$scratch" | tail -n 1)"
client="$scratch/$(npm pack --workspace client --pack-destination "$scratch" | tail -n 1)"

project() {
  mkdir "$scratch/$1"
  cd "$scratch/$1"
  echo '{"type": "module", "private": true}' >package.json
  cp "$root"/test/packages/*.ts .
}

use_them() {
  npm install "$client"
  node use-them.ts
}

(
  project from-git
  npm install --allow-git=root "git+file://$root"
  use_them
) &
from_git=$!

project from-tarball
npm install "$server"
use_them
# With no types but the client's own, and with those checked too.
"$root/node_modules/.bin/tsc" --ignoreConfig --noEmit --strict --module nodenext --types "" typed.ts

wait "$from_git"
echo "Both packages install and work."
