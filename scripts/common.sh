# shellcheck shell=bash
# Sourced by the other scripts.

source_folder=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
build_folder=$(realpath --canonicalize-missing "${NS_BUILD:-$source_folder/build}")

say() {
    printf '\n== %s\n' "$*" >&2
}

fail() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

make_in_build() {
    make --directory "$build_folder" --no-print-directory --jobs "$(nproc)" "$@"
}
