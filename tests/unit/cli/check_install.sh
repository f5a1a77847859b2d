#!/bin/bash
# Installs a build under a temporary prefix, and checks what lands there. Usage: check_install.sh CMAKE BUILD_DIR
set -euo pipefail

prefix=$(mktemp -d)
trap 'rm -rf "$prefix"' EXIT
"$1" --install "$2" --prefix "$prefix" >/dev/null

expect() {
    [[ $2 == "$3" ]] || { printf '%s: expected "%s", got "%s"\n' "$1" "$3" "$2" >&2 && exit 1; }
}

has() {
    command -v "$1" >/dev/null || { echo "skipped the check that needs $1" && false; }
}

completions() {
    bash -c 'source "$1"; shift; COMP_WORDS=(sfmirror "$@") COMP_CWORD=$#; _sfmirror; echo "${COMPREPLY[*]}"' - \
        "$prefix/share/bash-completion/completions/sfmirror" "$@"
}

unit=$prefix/lib/systemd/system/sfmirror.service
program=$(sed -n 's/^ExecStart=\([^ ]*\).*/\1/p' "$unit")
expect "the unit's program" "$program" "$prefix/bin/sfmirror"
expect "the installed program" "$("$program" --version | cut -d' ' -f1)" sfmirror

status_of() {
    "$program" "$@" 2>/dev/null && echo 0 >&3 || echo $? >&3
}
expect "the help's status" "$(status_of --help 3>&1 >/dev/null)" 0
expect "the help's width" "$("$program" --help | awk 'length > 80')" ""
expect "a command's help" "$("$program" apply --help)" "$("$program" help apply)"
expect "the status with no command" "$(status_of 3>&1)" 2
expect "the status with a full disk" "$(status_of --version 3>&1 >/dev/full)" 5
expect "the status with no standard output" "$(status_of --version 3>&1 >&-)" 5

expect "a command" "$(completions ba)" backfill
expect "a command's own flag" "$(completions follow --stan)" --standby
expect "another command's flag" "$(completions status --stan)" ""
expect "a secret" "$(completions follow --client-s)" --client-secret-file
expect "a choice" "$(completions follow --transport c)" cometd
expect "a choice after =" "$(completions follow --deletes = s)" soft
expect "a file" "$(completions apply "$prefix/bin/s")" "$prefix/bin/sfmirror"

# man and systemd-analyze exit 0 even when they warn.
if has man; then
    expect "man's warnings" "$(MANWIDTH=80 man --warnings -l "$prefix/share/man/man1/sfmirror.1" 2>&1 >/dev/null)" ""
fi
if has systemd-analyze; then
    expect "systemd's warnings" "$(systemd-analyze verify --man=no "$unit" 2>&1 | grep sfmirror || true)" ""
    expect "systemd's warnings for an instance" \
        "$(systemd-analyze verify --man=no "${unit%.service}@acme.service" 2>&1 | grep sfmirror || true)" ""
fi
if has shellcheck; then
    shellcheck "$prefix/share/bash-completion/completions/sfmirror"
fi
if has promtool; then
    promtool check rules "$prefix/share/doc/sfmirror/examples/alerts.yml"
fi
