# shellcheck shell=sh
# Functions for the scripts that set the project up. Source this with $root set to the checkout.
: "${root:?}"

# A bundle is its own build, and can install nothing.
is_bundle() { [ -f "$root/bundle.txt" ]; }

build=${CLENGINE_BUILD_DIR:-$root/build}
! is_bundle || build=$root
# What Debian lacks is kept outside the checkout, where every clone can use it.
tools=${CLENGINE_TOOLS_DIR:-${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/clengine-tools}

# Prints the packages of the named groups in scripts/packages.txt.
packages_of() {
    groups=$(echo "$@" | tr ' ' '|')
    awk "\$1 ~ /^($groups)\$/ { for (i = 2; i <= NF; i++) print \$i }" "$root/scripts/packages.txt"
}

# Sets $missing to those of them that are not installed.
find_missing() {
    missing=
    for package in $(packages_of "$@"); do
        dpkg-query -W -f '${db:Status-Status}\n' "${package%\?}" 2>/dev/null | grep -qx installed && continue
        case $package in *\?) apt-cache show "${package%\?}" 2>/dev/null | grep -q . || continue ;; esac
        missing="$missing ${package%\?}"
    done
}

# Installs what is missing of them.
install_packages() {
    ! is_bundle || return 0
    if ! command -v dpkg-query >/dev/null; then
        echo "This is no Debian system, so nothing is installed; the README lists what is needed." >&2
        return
    fi
    find_missing "$@"
    [ -n "$missing" ] || return 0

    sudo=
    if [ "$(id -u)" -ne 0 ]; then
        sudo=sudo
        if ! command -v sudo >/dev/null; then
            echo "Packages are missing. As root, run: apt-get install$missing" >&2
            exit 1
        fi
    fi
    $sudo apt-get update -qq || echo "Some package lists could not be updated; going on." >&2
    find_missing "$@"
    echo "Installing${sudo:+ with sudo}:$missing" >&2
    # shellcheck disable=SC2086
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
}

# Builds quietly, and shows the output only if that fails.
build_project() {
    ! is_bundle || return 0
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

# Sets $prefix to a folder in $tools into which packages of another Debian release are unpacked, with all that they need
# but none of their scripts. The first suite is preferred. Usage: unpack_debian_packages NAME "SUITE..." PACKAGE...
unpack_debian_packages() {
    prefix=$tools/$1 suites=$2
    shift 2
    [ ! -f "$prefix/.complete" ] || return 0
    echo "Unpacking from Debian $suites into $prefix: $*" >&2
    rm -rf "$prefix"
    mkdir -p "$prefix/apt/lists" "$prefix/apt/archives"
    : >"$prefix/apt/status"
    own=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $own" | head -n 1)
    for suite in $suites; do
        echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
    done >"$prefix/apt/sources.list"
    apt="apt-get -qq -o Dir::State=$prefix/apt -o Dir::State::status=$prefix/apt/status -o Dir::Cache=$prefix/apt
        -o Dir::Etc::SourceList=$prefix/apt/sources.list -o Dir::Etc::SourceParts=- -o APT::Sandbox::User=root"
    $apt update && $apt install --download-only --no-install-recommends --target-release "${suites%% *}" "$@" || exit 1
    printf '%s\0' "$prefix"/apt/archives/*.deb | xargs -0 -P "$(nproc)" -I {} dpkg-deb --extract {} "$prefix" || exit 1
    rm -rf "$prefix/apt"
    : >"$prefix/.complete"
}

# Sets $prefix to where OSPRay is: $CLENGINE_OSPRAY_PREFIX, or else conda-forge's. --no-deps is enough for headers.
install_ospray() {
    prefix=${CLENGINE_OSPRAY_PREFIX:-}
    [ -n "$prefix" ] || install_conda_package ospray=3.2.0 "$@"
}

# Sets $prefix to a folder in $tools that holds a minimal Debian with the packages, and makes it the first time. It
# needs root. The packages come from this machine's own Debian mirror. Usage: install_debian_root NAME SUITE [PACKAGE...]
install_debian_root() {
    if [ "$(id -u)" -ne 0 ]; then
        echo "Only root can make and enter a Debian root." >&2
        exit 1
    fi
    prefix=$tools/$1
    [ ! -f "$prefix/.complete" ] || return 0
    install_packages roots
    echo "Installing Debian $2 into $prefix" >&2
    rm -rf "$prefix"
    mkdir -p "$prefix"
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
    unshare --mount debootstrap --variant=minbase "$2" "$prefix" ${mirror:+"$mirror"} >/dev/null || exit 1
    shift 2
    in_debian_root "$prefix" sh -c 'apt-get update -qq &&
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"' sh "$@" >/dev/null || exit 1
    : >"$prefix/.complete"
}

# Runs a command in such a root. Its mounts end with the command. Usage: in_debian_root FOLDER COMMAND...
in_debian_root() {
    cp /etc/resolv.conf /etc/hosts "$1/etc/"
    # shellcheck disable=SC2016
    unshare --mount sh -c 'for folder in dev proc sys; do mount --rbind "/$folder" "$1/$folder" || exit; done
        exec chroot "$@"' sh "$@"
}
