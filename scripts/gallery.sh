#!/bin/sh
# Draws the pictures of docs/gallery.md again, by running the commands on that page.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
. "$root/scripts/setup.sh"

install_packages engine quickstart
build_project
mkdir -p "$root/docs/images/gallery"
cd /usr/share/mricron/templates

# A row of the page's table is a picture's link, and then its flags in backquotes.
# shellcheck disable=SC2016
sed -n 's/^| !\[[^]]*\](\([^)]*\)) | `\([^`]*\)`.*/\1 \2/p' "$root/docs/gallery.md" | while read -r picture flags; do
    # shellcheck disable=SC2086
    "$build/bin/clengine" raycast --size 360x360 $flags --supersample 2 --quality 85 -o "$root/docs/$picture"
done
