#!/bin/sh
# Runs specs on a build under AddressSanitizer, UndefinedBehaviorSanitizer and the leak checker.
# Usage: tests/sanitize.sh [[--full] FILE_OR_FOLDER...]
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
. "$root/scripts/setup.sh"
install_packages engine
export CLENGINE_BUILD_DIR="$build/sanitized"
mkdir -p "$CLENGINE_BUILD_DIR"
cc -shared -fPIC -o "$CLENGINE_BUILD_DIR/keep_libraries.so" "$root/tests/support/keep_libraries.c"
export LD_PRELOAD="$CLENGINE_BUILD_DIR/keep_libraries.so"
flags="-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"
export CFLAGS="$flags" CXXFLAGS="$flags" CMAKE_BUILD_TYPE=Debug

# Specs preload a driver shim, ask for absurd sizes and measure memory. PoCL needs its own SIGFPE handler.
export ASAN_OPTIONS=verify_asan_link_order=0:allocator_may_return_null=1:quarantine_size_mb=16:handle_sigfpe=0
# The leak checker's guess at a loaded library's thread-local storage can crash it.
ASAN_OPTIONS=$ASAN_OPTIONS:intercept_tls_get_addr=0
# LLVM replaces the signal stack of the thread that starts the driver, and the sanitizer would unmap LLVM's.
ASAN_OPTIONS=$ASAN_OPTIONS:use_sigaltstack=0
# Oclgrind deletes an image as if it were a buffer.
ASAN_OPTIONS=$ASAN_OPTIONS:new_delete_type_mismatch=0
export LSAN_OPTIONS="suppressions='$root/tests/support/driver_leaks.txt':print_suppressions=0"
exec "$root/tests/run.sh" "$@"
