#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests.
#   ./test.sh [STAGE...]    of: tests lint asan tsan aarch64. The default is all of them.
set -euo pipefail
root=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
cd "$root"
# shellcheck source=scripts/setup.sh
source scripts/setup.sh

tools=$root/build/tools/bin
test_packages=("${build_packages[@]}" libgtest-dev libgmock-dev librapidcheck-dev python3-venv git)

install_tools() {
  need "${test_packages[@]}"
  cmp -s tests/requirements.txt build/tools/requirements.txt && return 0
  /usr/bin/python3 -m venv build/tools
  "$tools/pip" install -q -r tests/requirements.txt
  cp tests/requirements.txt build/tools/
}

# run_tests PRESET FOLDER [PYTEST ARGUMENT...]
run_tests() {
  cmake --preset "$1" >&2
  build "$2"
  ctest --test-dir "$2" --output-on-failure --no-tests=error
  KILN_BUILD=$root/$2 "$tools/pytest" -q -rs "${@:3}"
}

stage_tests() { run_tests test build; }
stage_asan() { KILN_TEST_SEEDS=64 run_tests asan build/asan -m sanitized; }
stage_tsan() { KILN_TEST_SEEDS=64 run_tests tsan build/tsan -m sanitized; }

stage_lint() {
  need clang-format clang-tidy-16 shellcheck
  cmake --preset test >&2
  PATH=$tools:$PATH scripts/lint
}

stage_aarch64() {
  need g++-aarch64-linux-gnu qemu-user
  scripts/fetch-aarch64 build/aarch64/sysroot
  cmake --preset aarch64 >&2
  build build/aarch64 programs kernel_tests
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
