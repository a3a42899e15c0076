#!/bin/sh
# Sends a signal once a process has reached the wait or the loop that is to be interrupted: its main thread has slept at
# three looks in a row, or has had a further tenth of a second of CPU time.
# Usage: signal.sh SIGNAL PROCESS
set -eu
signal=$1 process=$2 first='' asleep=0
while :; do
    read -r status <"/proc/$process/task/$process/stat"
    # shellcheck disable=SC2086
    set -- ${status##*) }
    ticks=$((${12} + ${13}))
    first=${first:-$ticks}
    if [ "$1" = S ]; then asleep=$((asleep + 1)); else asleep=0; fi
    if [ $asleep -ge 3 ] || [ $((ticks - first)) -ge 10 ]; then break; fi
    sleep 0.02
done
kill "-$signal" "$process"
