#include "kiln/benchmark.hpp"

int main(int argc, char** argv) { return kiln::run(argc, argv, kiln_benchmarks()); }
