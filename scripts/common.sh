# shellcheck shell=bash
# What the other scripts share. Sourcing it moves to the repository's root.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

step() {
    printf '\n== %s (at %d s)\n' "$1" "$SECONDS" >&2
}

# build DIR [CMAKE_OPTION...]
build() {
    local dir=$1 generator=()
    shift
    step "Building $dir"
    if [[ ! -e $dir/CMakeCache.txt ]] && command -v ninja >/dev/null; then
        generator=(-G Ninja)
    fi
    cmake -S . -B "$dir" "${generator[@]}" --log-level=WARNING "$@"
    cmake --build "$dir" --parallel "$(nproc)"
}

# run_unit_tests DIR
run_unit_tests() {
    step "Unit tests in $1"
    scripts/with-postgres ctest --test-dir "$1" --parallel "$(nproc)" --output-on-failure --no-tests=error
}

# run_python_tests DIR [PYTEST_OPTION...]
run_python_tests() {
    step "End-to-end tests of $1/sfmirror"
    SFMIRROR_BIN=$PWD/$1/sfmirror /usr/bin/python3 -m pytest -q -n 6 "${@:2}" tests
}
