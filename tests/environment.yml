# What test.sh adds to ../environment.yml.
dependencies:
  - benchmark
  - clang-format=14
  - gmock
  - gtest
  - python=3.12
  - rapidcheck
  - shellcheck
