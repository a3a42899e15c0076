# shellcheck shell=sh
# Sourced by tests/run.sh. A tool that is absent and cannot be installed gets a stand-in, which notes that it was called
# and fails. report.lua counts a spec that fails after such a call as pending.
: "${root:?}" "${work:?}"

export CLENGINE_TEST_TOOLS="$work/tools"
mkdir "$CLENGINE_TEST_TOOLS"

# Usage: stand_in TOOL WHAT_IS_NEEDED
stand_in() {
    # shellcheck disable=SC2016
    printf '#!/bin/sh\necho "%s" >"$CLENGINE_TEST_WORK/absent"\nexit 127\n' "$2" >"$CLENGINE_TEST_TOOLS/$1"
    chmod +x "$CLENGINE_TEST_TOOLS/$1"
}

for tool in ffmpeg ffprobe oclgrind pdftotext; do
    command -v $tool >/dev/null || stand_in $tool $tool
done
if is_bundle; then
    ln -s "$root/libexec/lua5.4" "$root/libexec/time" "$CLENGINE_TEST_TOOLS/"
    for tool in cc c++ clang cmake cpack luarocks pkg-config; do
        stand_in $tool "$tool, in a checkout"
    done
    for tool in djpeg file git gnuplot mpirun nm pgrep ps readelf script xdotool Xvfb xwd; do
        command -v $tool >/dev/null || stand_in $tool $tool
    done
    /usr/bin/python3 -c 'import numpy, PIL, scipy' 2>/dev/null || stand_in python3 "python3 with NumPy, SciPy and Pillow"
    perl -MDigest::SHA -e 1 2>/dev/null || stand_in perl "perl with Digest::SHA"
fi
PATH=$CLENGINE_TEST_TOOLS:$PATH
