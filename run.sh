#!/usr/bin/env bash
# Installs what is missing, builds build/bin/kiln, and runs it with the arguments given.
set -euo pipefail
root=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
# shellcheck source=scripts/setup.sh
source "$root/scripts/setup.sh"

is_current() {
  [[ -x $root/build/bin/kiln && -z $(find "$root"/{src,include,cmake,scripts,CMakeLists.txt} \
    -newer "$root/build/.built" -print -quit 2>&1) ]]
}

update() {
  is_current && return 0
  need "${build_packages[@]}"
  touch "$root/build/.building" &&
    cmake -S "$root" --preset default >&2 &&
    build "$root/build" kiln_programs &&
    mv "$root/build/.building" "$root/build/.built"
}

if ! is_current; then
  # Ranks of one job may all start here at once.
  if ! { mkdir -p "$root/build" && (flock 9 || true && update) 9>"$root/build/.lock"; }; then
    echo "kiln: the build failed; it needs these Debian packages or their like:" \
      "${build_packages[*]}" >&2
    exit 3
  fi
fi
exec "$root/build/bin/kiln" "$@"
