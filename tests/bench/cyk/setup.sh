# shellcheck shell=sh
# Sourced by tests/bench/run.sh.
: "${folder:?}" "${programs:?}"

cc -O3 -march=native -D_GNU_SOURCE -o "$programs/plain" "$folder/plain.c" -lm
