# shellcheck shell=sh
# Functions for the scripts that set the project up. Source this with $root set to the checkout.
: "${root:?}"

build=${CLENGINE_BUILD_DIR:-$root/build}
# What Debian lacks is kept outside the checkout, where every clone can use it.
tools=${CLENGINE_TOOLS_DIR:-${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/clengine-tools}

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

# Sets $prefix to a folder in $tools that holds a conda-forge package, and installs it there the first time.
# Usage: install_conda_package NAME=VERSION [--no-deps]
install_conda_package() {
    prefix=$tools/$(echo "$1" | tr '=' '-')${2:-}
    [ ! -f "$prefix/.complete" ] || return 0
    if ! command -v micromamba >/dev/null; then
        echo "$1 comes from conda-forge, which needs micromamba on the PATH. Install that and try again." >&2
        exit 1
    fi
    echo "Installing from conda-forge into $prefix: $1" >&2
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 || exit 1
    : >"$prefix/.complete"
}

# Sets $prefix to where OSPRay is: $CLENGINE_OSPRAY_PREFIX, or else conda-forge's. --no-deps is enough for headers.
install_ospray() {
    prefix=${CLENGINE_OSPRAY_PREFIX:-}
    [ -n "$prefix" ] || install_conda_package ospray=3.2.0 "$@"
}
