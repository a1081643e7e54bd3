#!/usr/bin/env bash
# Installs what is missing, builds build/bin/kiln, and runs it with the arguments given.
# KILN_SYCL=1 adds the SYCL backend, and KILN_CONDA=1 takes conda-forge's packages over Debian's.
set -euo pipefail
root=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
# shellcheck source=scripts/setup.sh
source "$root/scripts/setup.sh"
sycl="sycl ${KILN_SYCL_CXX:-} ${KILN_SYCL_TARGETS:-}"

is_current() {
  [[ -x $root/build/bin/kiln && -z $(find "$root"/{src,include,cmake,scripts,CMakeLists.txt,environment.yml} \
    -newer "$root/build/.built" -print -quit 2>&1) ]] &&
    [[ ${KILN_CONDA:-0} != 1 || -d $conda_prefix ]] &&
    { ! wants_sycl || [[ $(<"$root/build/.built") == "$sycl" ]]; }
}

update() {
  is_current && return 0
  provide /dev/null "${build_packages[@]}" || return 1
  if wants_sycl; then provide_sycl || return 1; else sycl=''; fi
  echo "$sycl" >"$root/build/.building" &&
    cmake -S "$root" --preset default "${cmake_options[@]}" >&2 &&
    build "$root/build" kiln_programs &&
    mv "$root/build/.building" "$root/build/.built"
}

if ! is_current; then
  # Ranks of one job may all start here at once.
  if ! { mkdir -p "$root/build" && (flock 9 || true && update) 9>"$root/build/.lock"; }; then
    echo "kiln: the build failed; environment.yml lists what it needs" >&2
    exit 3
  fi
fi
exec "$root/build/bin/kiln" "$@"
