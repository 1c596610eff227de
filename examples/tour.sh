#!/bin/sh
# Takes a small plan from triage to execution in a scratch folder, then damages it and recovers it.
# It builds planlog first, unless PLANLOG names one that is installed.
set -eu

examples=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
if [ -z "${PLANLOG:-}" ]; then
    cargo build --release --locked --manifest-path "$examples/../Cargo.toml"
    PLANLOG=${CARGO_TARGET_DIR:-$examples/../target}/release/planlog
fi
PLANLOG=$(command -v "$PLANLOG")
PLANLOG=$(cd "$(dirname "$PLANLOG")" && pwd)/$(basename "$PLANLOG")
mkdir "$scratch/project"
cd "$scratch/project"
unset PLANLOG_PLAN
export PLANLOG_ACTOR=human:you
plan=.claude/plans/export

say() { printf '\n# %s\n' "$*"; }
planlog() {
    printf '\n$ planlog'
    for word; do
        case $word in *' '*) printf ' "%s"' "$word" ;; *) printf ' %s' "$word" ;; esac
    done
    echo
    "$PLANLOG" "$@"
}

say "Describe the change. Deleting data is a risk, so it takes the full path."
planlog new export --summary "Export old orders to CSV, then delete them"
planlog triage --steps 4 --risk deletion
planlog complete --confidence 0.9

say "Write the spec, and have it challenged."
cp "$examples/spec.md" "$examples/verdict.md" .
mv spec.md "$plan/"
planlog complete --confidence 0.8
planlog verdict verdict.md

say "Go back and fix the spec."
planlog answer regress
printf '\n## Verification\nRows are deleted only after the file has been read back and counted.\n' >>"$plan/spec.md"
planlog save --fixes F1
planlog decide "Export format" --chosen CSV --reason "Accounting reads it" --rejected Parquet
planlog complete --confidence 0.9
planlog complete --carry --reason "The one critical finding is fixed" --confidence 0.8
for stage in edge_cases premortem review test; do
    planlog skip "$stage" --reason "This is only a tour"
done
planlog status

say "Damage: edit state.json by hand, delete the manifest, and cut the journal short."
cp -R "$plan" ../before
sed 's/"revision": 2/"revision": 9/' ../before/state.json >"$plan/state.json"
rm "$plan/manifest.json"
head -n 3 ../before/.ledger/events.jsonl >"$plan/.ledger/events.jsonl"
planlog verify || [ $? -eq 3 ]
planlog rebuild

say "Now lose the other copy of the log: the store."
rm -r .planlog
planlog verify

diff -r ../before "$plan"
say "Every file is back, byte for byte."
