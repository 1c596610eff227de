#!/bin/sh
# Takes a small plan from triage to execution in a scratch repository, damages it and recovers it,
# and then asks why a line of its code is so.
# It builds planlog first, unless PLANLOG names one that is installed.
set -eu

EXAMPLES=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
if [ -z "${PLANLOG:-}" ]; then
    cargo build --profile tour --locked --manifest-path "$EXAMPLES/../Cargo.toml"
    PLANLOG=${CARGO_TARGET_DIR:-$EXAMPLES/../target}/tour/planlog
fi
PLANLOG=$(command -v "$PLANLOG")
PLANLOG=$(cd "$(dirname "$PLANLOG")" && pwd)/$(basename "$PLANLOG")
mkdir "$scratch/project"
cd "$scratch/project"
git init -q
unset PLANLOG_PLAN
export PLANLOG_ACTOR=human:you
# shellcheck source=examples/plan.sh
. "$EXAMPLES/plan.sh"

say "Damage: edit state.json by hand, delete the manifest, and cut the journal short."
cp -R "$plan" ../before
sed 's/"revision": 2/"revision": 9/' ../before/state.json >"$plan/state.json"
rm "$plan/manifest.json"
for segment in ../before/.ledger/*.jsonl; do
    head -n 3 "$segment" >"$plan/.ledger/${segment##*/}"
done
planlog verify || [ $? -eq 3 ]
planlog rebuild

say "Now lose the other copy of the log: the store."
rm -r .git/planlog
planlog verify

diff -r ../before "$plan"
say "Every file is back, byte for byte."

say "Build the first unit."
planlog unit claim
planlog decide "Age of an old order" --chosen "Seven years" --reason "Tax law asks for that" --rejected "Five years"
mkdir src
printf 'const KEPT_YEARS: u32 = 7;\n' >src/orders.rs
planlog unit "done" W1

say "Months later: why seven?"
planlog why src/orders.rs:1
