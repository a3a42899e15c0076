# shellcheck shell=sh
# Sourced by tests/bench/run.sh.
: "${folder:?}" "${programs:?}"

if [ -n "${CLENGINE_COMBO:-}" ]; then
    export CLENGINE_COMBO_DRIVER="$programs/combo_driver"
    # With fused multiply-adds, combo overflows its stack on amounts near 1e10.
    cc -O3 -march=native -ffp-contract=off -w -D_GNU_SOURCE -DHAS_COMBO -I"$CLENGINE_COMBO" -I"$CLENGINE_COMBO/combo" \
        -o "$CLENGINE_COMBO_DRIVER" "$folder/combo_driver.c" "$CLENGINE_COMBO/combo.c" -lm
else
    echo "combo is left out: CLENGINE_COMBO does not name its folder" >&2
fi
