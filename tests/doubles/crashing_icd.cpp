// An OpenCL driver that brings down whatever process loads it.
#include <cstdlib>

[[gnu::constructor]] static void crash() { std::abort(); }
