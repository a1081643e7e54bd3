#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests.
#   ./test.sh [STAGE...]    of: tests lint asan tsan aarch64. The default is all of them.
set -euo pipefail
root=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
cd "$root"
# shellcheck source=scripts/setup.sh
source scripts/setup.sh

tools=$root/build/tools/bin
test_packages=("${build_packages[@]}" libgtest-dev libgmock-dev librapidcheck-dev python3-venv git
  oclgrind libbenchmark-dev libbenchmark-tools python3-scipy)

install_tools() {
  need "${test_packages[@]}"
  cmp -s tests/requirements.txt build/tools/requirements.txt && return 0
  /usr/bin/python3 -m venv build/tools
  "$tools/pip" install -q -r tests/requirements.txt
  cp tests/requirements.txt build/tools/
}

stage_configure() { cmake --preset test >&2; }

stage_tests() {
  stage_configure
  build build
  ctest --test-dir build --output-on-failure --no-tests=error
  "$tools/pytest" -q -rs
}

# sanitized PRESET [CTEST ARGUMENT...]: drivers leak, and their threads are not instrumented.
sanitized() {
  cmake --preset "$1" >&2
  build "build/$1"
  KILN_TEST_SEEDS=32 ctest --test-dir "build/$1" --output-on-failure --no-tests=error "${@:2}"
  OCL_ICD_VENDORS=/dev/null KILN_BUILD=$root/build/$1 "$tools/pytest" -q -rs -m sanitized
}

stage_asan() { LSAN_OPTIONS=suppressions=$root/tests/driver-leaks.txt sanitized asan; }
stage_tsan() { sanitized tsan -LE drivers; }

stage_lint() {
  need clang-format clang-tidy-16 shellcheck
  stage_configure
  PATH=$tools:$PATH scripts/lint
}

stage_aarch64() {
  need g++-aarch64-linux-gnu qemu-user
  scripts/fetch-aarch64 build/aarch64/sysroot
  cmake --preset aarch64 >&2
  build build/aarch64 kiln_programs kernel_tests
  KILN_TEST_SEEDS=64 ctest --test-dir build/aarch64 --output-on-failure --no-tests=error -R kernel
}

stages=("$@")
((${#stages[@]})) || stages=(tests lint asan tsan aarch64)
for stage in "${stages[@]}"; do
  declare -F "stage_$stage" >/dev/null || { echo "test.sh: no stage '$stage'" >&2 && exit 2; }
done
install_tools
for stage in "${stages[@]}"; do
  echo "== $stage, at $SECONDS s"
  "stage_$stage"
done
echo "== done in $SECONDS s"
