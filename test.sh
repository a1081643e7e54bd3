#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests.
#   ./test.sh [STAGE...]    of: tests lint asan tsan aarch64 packages. The default is all of them.
#   ./test.sh soak          a burn of half an hour, whose memory has to stay flat
set -euo pipefail
root=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
cd "$root"
# shellcheck source=scripts/setup.sh
source scripts/setup.sh

tools=$root/build/tools/bin
test_packages=("${build_packages[@]}" libgtest-dev libgmock-dev librapidcheck-dev python3-venv git
  libbenchmark-dev clang-format shellcheck)
# conda-forge lacks some of these, so without root the tests that need them are skipped.
program_packages=(oclgrind libbenchmark-tools python3-scipy slurmctld slurmd slurm-client openmpi-bin
  chromium fonts-dejavu-core qemu-user locales man-db dpkg-dev file clang-tidy-16 g++-aarch64-linux-gnu)

install_tools() {
  mkdir -p build
  provide tests/environment.yml "${test_packages[@]}"
  if [[ ! -d $conda_prefix ]] && apt_install "${program_packages[@]}"; then
    export KILN_TEST_NO_SKIPS=1
    # Installing it would start a server.
    [[ -d build/tools/prometheus ]] || (mkdir -p build/tools && cd build/tools &&
      { apt-get download -qq prometheus || { apt-get update -qq && apt-get download -qq prometheus; }; } &&
      dpkg-deb -x prometheus_*.deb prometheus && rm prometheus_*.deb)
  fi
  cmp -s tests/requirements.txt build/tools/requirements.txt && return 0
  "$(PATH=$conda_prefix/bin:/usr/bin:$PATH type -P python3)" -m venv build/tools
  "$tools/pip" install -q -r tests/requirements.txt
  cp tests/requirements.txt build/tools/
}

# lacks PROGRAM: says so, if it is not there.
lacks() { ! type -P "$1" >/dev/null && echo "skipped: this needs $1"; }

configure() { cmake --preset "$1" "${cmake_options[@]}" "${@:2}" >&2; }

stage_configure() { configure test; }

stage_tests() {
  # SYCL's toolchain is for x86 alone.
  if wants_sycl || { [[ -z ${KILN_SYCL:-} && $(uname -m) == x86_64 ]] && find_conda >/dev/null; }; then
    (provide_sycl && stage_configure)
  else
    stage_configure
  fi
  build build
  ctest --test-dir build -j 2 --output-on-failure --no-tests=error
  "$tools/pytest" -q -rs -m 'not packages' --durations=5
}

# sanitized PRESET [CTEST ARGUMENT...]: drivers leak, and their threads are not instrumented.
sanitized() {
  configure "$1"
  build "build/$1" kiln_sanitized
  KILN_TEST_SEEDS=32 ctest --test-dir "build/$1" -j 2 --output-on-failure --no-tests=error "${@:2}"
  OCL_ICD_VENDORS=/dev/null KILN_BUILD=$root/build/$1 "$tools/pytest" -q -rs -m sanitized
}

# The sanitizer guesses the size of a loaded driver's thread-local block from its address, and a
# wrong guess crashes the leak check at exit. GCC 13's fake stack is not aligned for AVX-512.
stage_asan() {
  ASAN_OPTIONS=intercept_tls_get_addr=0:detect_stack_use_after_return=0 \
    LSAN_OPTIONS=suppressions=$root/tests/driver-leaks.txt sanitized asan -E nvrtc
}

stage_tsan() { sanitized tsan -LE drivers; }

stage_lint() {
  stage_configure
  PATH=$tools:$PATH scripts/lint
}

stage_aarch64() {
  [[ ! -d $conda_prefix ]] || { echo "skipped: this needs Debian's cross compiler" && return 0; }
  lacks aarch64-linux-gnu-g++ && return 0
  scripts/fetch-aarch64 build/aarch64/sysroot
  configure aarch64
  build build/aarch64 kiln_programs kernel_tests
  KILN_TEST_SEEDS=32 ctest --test-dir build/aarch64 -j 2 --output-on-failure --no-tests=error -R 'kernel|program'
}

stage_packages() {
  stage_configure
  build build kiln_programs kiln_main
  "$tools/pytest" -q -rs -m packages --durations=3
}

stage_soak() {
  ./run.sh --version
  "$tools/python" benchmarks/trust.py --checks 0 --seconds 1800 --work gemm
}

stages=("$@")
((${#stages[@]})) || stages=(tests lint asan tsan aarch64 packages)
for stage in "${stages[@]}"; do
  declare -F "stage_$stage" >/dev/null || { echo "test.sh: no stage '$stage'" >&2 && exit 2; }
done
install_tools
for stage in "${stages[@]}"; do
  echo "== $stage, at $SECONDS s"
  "stage_$stage"
done
echo "== done in $SECONDS s"
