#!/bin/sh
# Compiles planlog for other systems, on Linux. The toolchain comes from conda-forge, by micromamba.
# It is kept in the folder WORK with all that is built, so deleting WORK leaves nothing behind.
#
#   tools/cross.sh check WORK   type-checks the code and its tests for Windows and macOS, with no warnings
#   tools/cross.sh exe WORK     builds WORK/planlog.exe, for `python -m wine`; needs MinGW's gcc
set -eu

case "$# ${1:-}" in
'2 check' | '2 exe') ;;
*) echo "usage: $0 check|exe WORK" >&2 && exit 2 ;;
esac
mkdir -p "$2"
work=$(cd "$2" && pwd)
cd "$(dirname "$0")/.."

# The oldest release, of those that build planlog, for which conda-forge has all of these.
version=1.96.0
if [ ! -x "$work/rust/bin/cargo" ]; then
    # Without its dependencies, which are a second C compiler.
    CONDA_PKGS_DIRS=$work/downloads micromamba create --yes --quiet --no-deps --channel conda-forge \
        --prefix "$work/rust" "rust=$version" "rust-src=$version" \
        "rust-std-x86_64-unknown-linux-gnu=$version" \
        "rust-std-x86_64-pc-windows-msvc=$version" "rust-std-aarch64-apple-darwin=$version"
    rm -rf "$work/downloads" "$work/rust/share/doc"
fi
export PATH="$work/rust/bin:$PATH" CARGO_TARGET_DIR="$work/$1"
export CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=cc

if [ "$1" = check ]; then
    # The first two keep blake3 from looking for each system's C compiler.
    export CARGO_FEATURE_PURE=1 CARGO_FEATURE_NO_NEON=1 RUSTFLAGS='--deny warnings'
    exec cargo check --locked --profile tour --all-targets \
        --target x86_64-pc-windows-msvc --target aarch64-apple-darwin
fi

# Microsoft's linker is not to be had, and conda-forge has no standard library for MinGW's. So that
# library is compiled here, with the objects that go first and last in every program.
mingw=x86_64-pc-windows-gnu
libraries=$(rustc --print target-libdir --target $mingw)
mkdir -p "$libraries"
export RUSTC_BOOTSTRAP=1
for source in "$work"/rust/lib/rustlib/src/rust/library/rtstartup/rs*.rs; do
    rustc --target $mingw --emit obj --out-dir "$libraries" "$source"
done
cargo build --locked --profile tour --bin planlog --target $mingw -Z build-std
cp "$CARGO_TARGET_DIR/$mingw/tour/planlog.exe" "$work/"
