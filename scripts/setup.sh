# shellcheck shell=sh
# Functions for the scripts that set the project up. Source this with $root set to the checkout.

build=${CLENGINE_BUILD_DIR:-$root/build}

# Installs what is missing of the named groups in scripts/packages.txt.
install_packages() {
    groups=$(echo "$@" | tr ' ' '|')
    wanted=$(awk "\$1 ~ /^($groups)\$/ { for (i = 2; i <= NF; i++) print \$i }" "$root/scripts/packages.txt")
    if ! command -v dpkg-query >/dev/null; then
        echo "This is no Debian system, so nothing is installed; the README lists what is needed." >&2
        return
    fi
    missing=
    for package in $wanted; do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
            missing="$missing $package"
    done
    [ -n "$missing" ] || return 0

    sudo=
    if [ "$(id -u)" -ne 0 ]; then
        sudo=sudo
        if ! command -v sudo >/dev/null; then
            echo "Packages are missing. As root, run: apt-get install$missing" >&2
            exit 1
        fi
    fi
    echo "Installing${sudo:+ with sudo}:$missing" >&2
    $sudo apt-get update -qq || echo "Some package lists could not be updated; going on." >&2
    # shellcheck disable=SC2086
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
}

# Builds quietly, and shows the output only if that fails.
build_project() {
    mkdir -p "$build"
    if ! { cmake -S "$root" -B "$build" && cmake --build "$build" --parallel "$(nproc)"; } >"$build/build.log" 2>&1; then
        cat "$build/build.log" >&2
        exit 1
    fi
}
