#!/bin/sh
# Writes an archive that runs from any folder of a machine with only glibc and an OpenCL driver.
# Usage: scripts/bundle.sh FILE.tar.xz
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
. "$root/scripts/setup.sh"

case $#:${1:-} in
1:[!-]*.tar.xz) archive=$1 ;;
*) sed -n '2,3s/^# //p' "$0" && [ "${1:-}" = --help ] && exit || exit 2 ;;
esac
fail() {
    echo "bundle.sh: $1" >&2
    exit 1
}
command -v dpkg-query >/dev/null || fail "it takes libraries and licences from Debian's packages, and this is no Debian"
work=$(mktemp -d)
trap 'rm -rf "$work" "$archive.part"' EXIT
trap 'exit 130' INT TERM
touch "$archive.part" 2>/dev/null || fail "cannot write $archive"

install_packages engine readers bundle
build_project
# The checkout's shape, with the build's bin/ and lib/ in it, so that the docs' commands and paths hold.
bundle=$work/clengine
modules=$bundle/lib/lua/5.4
libraries=$bundle/lib/bundled

# Copies a file or folder of the system's, and notes where it came from. Usage: carry SOURCE DESTINATION
carry() {
    mkdir -p "$(dirname "$2")"
    cp -RLT "$1" "$2"
    realpath "$1" >>"$work/carried"
}

add_project() {
    cmake --install "$build" --prefix "$bundle" --strip >/dev/null
    rm -r "${bundle:?}/share"
    (cd "$root" && cp -R README.md CMakeLists.txt ./*.rockspec cmake docs engine examples kernels lua scripts tests "$bundle")
}

add_lua_libraries() {
    # shellcheck disable=SC2046
    dpkg-query --listfiles $(packages_of bundle | grep '^lua-') | grep -E '/lua/5\.4/[^/]+$' | sort -u |
        while read -r path; do carry "$path" "$modules/${path##*/}"; done
}

# The canvas module looks for this font beside itself.
add_font() {
    carry /usr/share/fonts/truetype/dejavu/DejaVuSans.ttf "$modules/clengine/DejaVuSans.ttf"
}

add_test_aids() {
    carry /usr/bin/lua5.4 "$bundle/libexec/lua5.4"
    carry /usr/bin/time "$bundle/libexec/time"
    for scan in ch2 ch2better; do
        carry "/usr/share/mricron/templates/$scan.nii.gz" "$bundle/scans/$scan.nii.gz"
    done
    for source in "$root"/tests/support/*.c; do
        name=$(basename "$source" .c)
        library=$(CLENGINE_ROOT=$root CLENGINE_BUILD_DIR=$build CLENGINE_TEST_WORK=$work \
            "$build/bin/clengine" -e "print(dofile(os.getenv 'CLENGINE_ROOT' .. '/tests/support/init.lua').compile '$name')")
        mv "$library" "$bundle/libexec/"
    done
}

# MPI's library must be the one that the machine's launcher and network belong to, so its module is left as it is.
list_binaries() {
    find "$bundle/bin" "$bundle/lib" "$bundle/libexec" -type f ! -name '*.lua' ! -path '*/mpi/native.so' \
        -exec sh -c 'for file; do [ "$(head -c 4 "$file" | tail -c 3)" != ELF ] || echo "$file"; done' sh {} +
}

# The loader keeps one definition of a "unique" C++ symbol for the whole process, so two libstdc++ would share half of
# their state. This makes each such symbol a weak object, by the fifth of its 24 bytes in the table. Usage: FILE
weaken_unique_symbols() {
    table=$(readelf --wide --sections "$1" | sed -n 's/.* DYNSYM  *[0-9a-f]* \([0-9a-f]*\) .*/\1/p')
    readelf --wide --dyn-syms "$1" | awk '$4 == "OBJECT" && $5 == "UNIQUE" { print $1 + 0 }' | while read -r symbol; do
        printf '\041' | dd of="$1" bs=1 seek=$((0x$table + 24 * symbol + 4)) conv=notrunc status=none
    done
}

# Each library gets a name of its own, since a driver in the same process may need the machine's newer version of it.
add_libraries() {
    dpkg-query --listfiles libc6 | sed 's,.*/,,' >"$work/glibc"
    list_binaries | tr '\n' '\0' | xargs -0 ldd | awk 'NR == FNR { glibc[$1]; next } $2 == "=>" && !($1 in glibc) { print $1, $3 }' \
        "$work/glibc" - | sort -u >"$work/needed"
    renamings=
    while read -r name path; do
        [ -f "$path" ] || fail "$name is not installed"
        carry "$path" "$libraries/bundled-$name"
        weaken_unique_symbols "$libraries/bundled-$name"
        patchelf --set-soname "bundled-$name" "$libraries/bundled-$name"
        renamings="$renamings --replace-needed $name bundled-$name"
    done <"$work/needed"
    list_binaries | while read -r file; do
        patchelf --print-needed "$file" | grep -qvxFf "$work/glibc" || continue
        # shellcheck disable=SC2086
        patchelf $renamings "$file"
        patchelf --set-rpath "\$ORIGIN/$(realpath --relative-to="$(dirname "$file")" "$libraries")" "$file"
    done
}

# Prints the oldest glibc that the executable and each module run on, with the libraries that they load.
list_glibc_versions() {
    (cd "$bundle" && find bin lib/lua/5.4/clengine -type f ! -name '*.ttf' | sort) | while read -r file; do
        version=$({ echo "$bundle/$file" && ldd "$bundle/$file" | sed -n 's/.*bundled-.* => \(.*\) (.*/\1/p'; } | tr '\n' '\0' |
            xargs -0 readelf --version-info | sed -n 's/.*Name: GLIBC_\([0-9.]*\) .*/\1/p' | sort -V | tail -n 1)
        printf '%-40s needs glibc %s\n' "$file" "$version"
    done
}

# dpkg knows a file under the one of /lib and /usr/lib that its package names.
add_licences() {
    packages=$(sed 's,^/usr,*,' "$work/carried" | xargs dpkg-query --search | sed '/^diversion /d; s/: .*//; s/, /\n/g' | sed 's/:.*//' | sort -u)
    compiled_in="libstb-dev libvkfft-dev"
    mkdir "$bundle/licences"
    cp -RL /usr/share/common-licenses "$bundle/licences/"
    for package in $packages $compiled_in; do
        cp "/usr/share/doc/$package/copyright" "$bundle/licences/$package"
    done
    # shellcheck disable=SC2086
    cat >"$bundle/bundle.txt" <<END
$("$build/bin/clengine" --version) for $(uname -m). See docs/install.md.

$(list_glibc_versions)

These Debian packages are carried in part. licences/ has their terms, and \`apt-get source SOURCE=VERSION\` their code.

$(dpkg-query --show --showformat '${Package;-28} ${source:Package}=${source:Version}\n' $packages $compiled_in)
END
}

add_project
add_lua_libraries
add_font
add_test_aids
add_libraries
add_licences
chmod -R a+rX "$bundle"
tar -C "$work" --owner=0 --group=0 --sort=name -cJf - clengine >"$archive.part"
mv "$archive.part" "$archive"
echo "Wrote $archive, $(($(wc -c <"$archive") >> 20)) MiB"
grep 'needs glibc' "$bundle/bundle.txt"
