#!/bin/sh
# Installs what is missing, builds clengine and renders a head scan. Arguments go to the ray caster.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
. "$root/scripts/setup.sh"

scan=/usr/share/mricron/templates/ch2.nii.gz
install_packages engine readers quickstart
echo "Building in $build"
build_project
if [ -f "$scan" ]; then
    echo "Rendering $scan; the first run also compiles the kernels"
    set -- "$scan" "$@"
else
    echo "Rendering the built-in phantom, since $scan is not here"
fi
"$build/bin/clengine" "$root/scripts/raycast.lua" -o "$PWD/raycast.png" "$@"

cat <<END

To put clengine on your PATH:
    export PATH="$build/bin:\$PATH"
Then try:
    clengine raycast --help
END
