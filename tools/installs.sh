#!/bin/sh
# Installs planlog outside the checkout in each way that docs/reference/install.md gives, and runs
# the tour with it. It runs on Linux, from a checkout with no uncommitted changes, and publishes
# nothing.
#
#   tools/installs.sh [archive] [crates] [git]      by default, all three
#
# Only the archive is optimised, unless PROFILE=release is set.
set -eu

source=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() { echo "$0: $*" >&2 && exit 1; }

cargo_install() {
    cargo install --locked --profile "${PROFILE:-tour}" --root "$prefix" --target-dir "$built" "$@" planlog
}

from_archive() {
    archive=$(python3 "$source/tools/release.py")
    (cd "$(dirname "$archive")" && sha256sum --check "$archive.sha256")
    tar -xzf "$archive" -C "$prefix" --strip-components 1
    examples=$prefix/share/doc/planlog/examples

    headers=$(LC_ALL=C readelf --file-header --program-headers --dynamic "$prefix/bin/planlog")
    case $headers in *INTERP* | *NEEDED*) fail "the binary is not static" ;; esac
    case $headers in *Position-Independent*) ;; *) fail "the binary has a fixed address" ;; esac
    bash -c '. "$0" && complete -p planlog' "$prefix/share/bash-completion/completions/planlog"
    complaints=$(groff -man -ww -z "$prefix/share/man/man1/planlog.1" 2>&1) || fail "$complaints"
    [ -z "$complaints" ] || fail "$complaints"
}

# A folder with the packages and all that they depend on stands in for the registry.
from_crates() {
    (cd "$source" && cargo package --locked --workspace --target-dir "$built" \
        --config profile.dev.debug=false --config 'profile.dev.package."*".opt-level=0')
    (cd "$source" && cargo vendor --locked --quiet "$scratch/registry")
    for crate in "$built"/package/*.crate; do
        tar -xzf "$crate" -C "$scratch/registry" --touch
        printf '{"files": {}, "package": "%s"}' "$(sha256sum <"$crate" | cut -d ' ' -f 1)" \
            >"$scratch/registry/$(basename "$crate" .crate)/.cargo-checksum.json"
    done
    cargo_install --config 'source.crates-io.replace-with="packaged"' \
        --config "source.packaged.directory='$scratch/registry'"
}

from_git() { cargo_install --git "file://$source"; }

[ $# -gt 0 ] || set -- archive crates git
cd "$scratch"
for way; do
    prefix=$scratch/$way
    # Cargo takes installed sources never to change, so it would link an earlier build's libraries.
    built=$prefix/built
    examples=$source/examples
    mkdir "$prefix"
    case $way in
    archive) from_archive ;;
    crates) from_crates ;;
    git) from_git ;;
    *) fail "'$way' is not archive, crates or git" ;;
    esac
    env -i HOME="$prefix" PATH="$PATH" PLANLOG="$prefix/bin/planlog" sh "$examples/tour.sh" >tour.txt
    grep -q 'Seven years' tour.txt || fail "the tour did not explain its line of code"
    rm -rf "$prefix"
    echo "$way: installed, and ran the tour"
done
