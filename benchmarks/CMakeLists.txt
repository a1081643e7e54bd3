# Programs that the scripts here run beside kiln. They are built for this machine alone.
find_package(OpenMP REQUIRED)

function(kiln_peer name)
  add_executable(peer_${name} peers/${name}.cpp)
  set_target_properties(peer_${name} PROPERTIES OUTPUT_NAME ${name}
                                                RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/benchmarks)
  target_link_libraries(peer_${name} PRIVATE kiln kiln_internal ${ARGN})
endfunction()

kiln_peer(blas_gemm)
kiln_peer(vendor_gemm)
kiln_peer(bare_gemm)
kiln_peer(openmp_triad OpenMP::OpenMP_CXX)
target_compile_options(peer_openmp_triad PRIVATE -O3 -march=native -ffp-contract=fast)

kiln_peer(spin_kiln kiln::main)
if(TARGET kiln::google_benchmark)
  find_package(benchmark REQUIRED)
  kiln_peer(spin_google benchmark::benchmark)
endif()
