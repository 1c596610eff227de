#!/bin/sh
# Makes the manual's example plan, `export`, in the current folder, and takes it to its execution.
set -eu

examples=${EXAMPLES:-$(dirname "$0")}
plan=.claude/plans/export

say() { printf '\n# %s\n' "$*"; }
planlog() {
    printf '\n$ planlog'
    for word; do
        case $word in *' '*) printf ' "%s"' "$word" ;; *) printf ' %s' "$word" ;; esac
    done
    echo
    command "${PLANLOG:-planlog}" "$@"
}

say "Describe the change. Deleting data is a risk, so it takes the full path."
planlog new export --summary "Export old orders to CSV, then delete them"
planlog triage --steps 4 --risk deletion
planlog complete --confidence 0.9

say "Write the spec, and have it challenged."
cp "$examples/spec.md" "$plan/"
planlog complete --confidence 0.8
planlog verdict - <"$examples/verdict.md"

say "Go back and fix the spec."
planlog answer regress
printf '\n## Verification\nRows are deleted only after the file has been read back and counted.\n' >>"$plan/spec.md"
planlog save --fixes F1
planlog decide "Export format" --chosen CSV --reason "Accounting reads it" --rejected Parquet
planlog complete --confidence 0.9
planlog complete --carry --reason "The one critical finding is fixed" --confidence 0.8
for stage in edge_cases premortem review test; do
    planlog skip "$stage" --reason "This is only an example"
done
planlog status
