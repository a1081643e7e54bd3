# What run.sh and test.sh build with where they cannot install Debian's packages, and what the
# tarball is built with. The sysroot makes the result run on glibc 2.28.
name: kiln
channels: [conda-forge]
dependencies:
  - gxx=13
  - cmake
  - ninja
  - patchelf
  - cli11
  - fmt
  - libhwloc
  - libhwy
  - nlohmann_json
  - simdjson
  - clblast
  - libopenblas
  - ocl-icd
  - opencl-headers
  - pocl-cpu
