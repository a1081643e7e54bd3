#include "workloads/stream/limits.hpp"

namespace kiln {

Suite limit_benchmarks() {
  using simd::Stream;
  Suite suite{limits::peak_fma()};
  for (const Stream which : {Stream::copy, Stream::scale, Stream::add, Stream::triad, Stream::dot})
    suite.push_back(limits::stream(which));
  suite.insert(suite.end(),
               {limits::launch_latency(), limits::memory_latency(), limits::transfer()});
  for (Benchmark& benchmark : suite) benchmark.is_roof = true;
  return suite;
}

}  // namespace kiln
