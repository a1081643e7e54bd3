# shellcheck shell=bash disable=SC2034
# What run.sh and test.sh share. They set $root. All output goes to stderr.

build_packages=(g++ cmake ninja-build libhwy-dev libhwloc-dev libfmt-dev libcli11-dev libsimdjson-dev
  nlohmann-json3-dev ocl-icd-opencl-dev pocl-opencl-icd libclblast-dev libopenblas0)

missing_packages() {
  local installed package
  installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
  for package in "$@"; do
    grep -qxF "installed $package" <<<"$installed" || echo "$package"
  done
}

# Installs the Debian packages that are missing. Where it cannot, it names them and goes on, since
# the same libraries may have come from elsewhere.
need() {
  local missing as_root=()
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  if type apt-get "${as_root[@]}" &>/dev/null; then
    echo "kiln: installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq </dev/null >&2 || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
      --no-install-recommends "${missing[@]}" </dev/null >&2 && return 0
  fi
  echo "kiln: cannot install these Debian packages; it needs them or their like: ${missing[*]}" >&2
}

# build FOLDER [TARGET...]: as many compilers at once as there are cores and gigabytes.
build() {
  local jobs gigabytes
  jobs=$(OMP_NUM_THREADS='' nproc)
  gigabytes=$(awk '/^MemAvailable/ { print int($2 / 1048576) + 1 }' /proc/meminfo)
  ninja -C "$1" -j "$((jobs < gigabytes ? jobs : gigabytes))" "${@:2}" </dev/null >&2
}
