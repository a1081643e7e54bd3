# shellcheck shell=bash disable=SC2034,SC2154
# What the scripts share. They set $root. All output goes to stderr.

build_packages=(g++ cmake ninja-build libhwy-dev libhwloc-dev libfmt-dev libcli11-dev
  libsimdjson-dev nlohmann-json3-dev ocl-icd-opencl-dev pocl-opencl-icd libclblast-dev libopenblas0)
conda_prefix=$root/build/conda
cmake_options=()

missing_packages() {
  local installed package
  installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
  for package in "$@"; do
    grep -qxF "installed $package" <<<"$installed" || echo "$package"
  done
}

# Installs the Debian packages that are missing, and fails if it cannot. It asks for no password.
apt_install() {
  local missing as_root=()
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo -n)
  "${as_root[@]}" apt-get --version &>/dev/null || return 1
  echo "kiln: installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq </dev/null >&2 || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
    --no-install-recommends "${missing[@]}" </dev/null >&2
}

find_conda() { type -P micromamba || type -P "${MAMBA_EXE:-mamba}" || type -P "${CONDA_EXE:-conda}"; }

# conda_install PREFIX PACKAGE...: from conda-forge alone, unless it has been done.
conda_install() {
  local conda verb=create
  [[ $(cat "$1/.kiln-packages" 2>/dev/null) != "${*:2}" ]] || return 0
  conda=$(find_conda) || { echo "kiln: this needs micromamba, mamba or conda" >&2 && return 1; }
  [[ ! -d $1/conda-meta ]] || verb=install
  echo "kiln: installing ${*:2} into $1" >&2
  "$conda" "$verb" -y -q -p "$1" --override-channels -c conda-forge "${@:2}" </dev/null >&2 &&
    echo "${*:2}" >"$1/.kiln-packages"
}

# use_conda PREFIX [MORE.yml]: makes the environment of environment.yml, and builds with it.
use_conda() {
  local packages platform=64
  [[ $(uname -m) == x86_64 ]] || platform=$(uname -m)
  mapfile -t packages < <(sed -n 's/^  - //p' "$root/environment.yml" "${@:2}")
  # What the tests have added stays.
  [[ $(cat "$1/.kiln-packages" 2>/dev/null) == "sysroot_linux-$platform=2.28 ${packages[*]}"* ]] ||
    conda_install "$1" "sysroot_linux-$platform=2.28" "${packages[@]}" || return 1
  export PATH=$1/bin:$PATH
  cmake_options+=("-DCMAKE_CXX_COMPILER=$1/bin/g++" "-DCMAKE_PREFIX_PATH=$1")
}

# provide YML PACKAGE...: these Debian packages, or else conda-forge's of environment.yml and YML. A
# build that has started with conda-forge's keeps them.
provide() {
  if [[ ! -d $conda_prefix && ${KILN_CONDA:-0} != 1 ]]; then
    apt_install "${@:2}" && return 0
    if ! find_conda >/dev/null; then
      # The same libraries may have come from elsewhere.
      echo "kiln: with neither root nor micromamba, mamba or conda, it cannot install these or" \
        "their like: $(missing_packages "${@:2}" | xargs)" >&2
      return 0
    fi
  fi
  # CMake cannot change its compiler.
  [[ -d $conda_prefix ]] || rm -f "$root/build/CMakeCache.txt"
  use_conda "$conda_prefix" "$1"
}

wants_sycl() { [[ ${KILN_SYCL:-0} == 1 || -n ${KILN_SYCL_CXX:-} ]]; }

provide_sycl() {
  local compiler=${KILN_SYCL_CXX:-$root/build/dpcpp/bin/icpx}
  [[ -n ${KILN_SYCL_CXX:-} ]] ||
    conda_install "$root/build/dpcpp" dpcpp_linux-64=2025.3 intel-opencl-rt=2025.3 || return 1
  compiler=$(type -P "$compiler") || { echo "kiln: there is no compiler '${KILN_SYCL_CXX:-}'" >&2 && return 1; }
  cmake_options+=("-DKILN_SYCL_CXX=$(realpath -s "$compiler")" "-DKILN_SYCL_TARGETS=${KILN_SYCL_TARGETS:-}")
}

# build FOLDER [TARGET...]: as many compilers at once as there are cores and gigabytes.
build() {
  local jobs gigabytes
  jobs=$(OMP_NUM_THREADS='' nproc)
  gigabytes=$(awk '/^MemAvailable/ { print int($2 / 1048576) + 1 }' /proc/meminfo)
  ninja -C "$1" -j "$((jobs < gigabytes ? jobs : gigabytes))" "${@:2}" </dev/null >&2
}
