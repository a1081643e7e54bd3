#include "kiln/run.hpp"

int main(int argc, char** argv) { return kiln::run(argc, argv); }
