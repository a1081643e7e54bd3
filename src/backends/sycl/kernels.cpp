// Compiled twice: for CPUs with KILN_ON_HOST, and for GPUs.
#include "backends/sycl/kernels.hpp"

#include "backends/sycl/memory.hpp"
#include "kernel_text/ccl.hpp"
#include "kernel_text/latency.hpp"
#include "kernel_text/stream.hpp"
#include "kernel_text/sums.hpp"
#include "kiln/prelude.h"

#ifdef KILN_ON_HOST
#define FORMS for_cpus
#define COMPILED compiled_for_cpus
#define VECTOR_BYTES 64
#else
#define FORMS for_gpus
#define COMPILED compiled_for_gpus
#define VECTOR_BYTES 16
#endif

namespace kiln::dpcpp {
namespace FORMS {

#include "workloads/memory/turn.kernel.h"
// These follow it.
#include "workloads/memory/ccl.kernel.h"
#include "workloads/memory/sums.kernel.h"
#include "workloads/stream/latency.kernel.h"

#define SUMMED REAL
#define LANES (VECTOR_BYTES / sizeof(REAL))
// NOLINTBEGIN(readability-duplicate-include)
namespace f32 {
using REAL = float;
#include "backends/sycl/streams-inl.hpp"
}  // namespace f32
namespace f64 {
using REAL = double;
#include "backends/sycl/streams-inl.hpp"
}  // namespace f64
#define PAST_CACHE
namespace f32_past_cache {
using REAL = float;
#include "backends/sycl/streams-inl.hpp"
}  // namespace f32_past_cache
namespace f64_past_cache {
using REAL = double;
#include "backends/sycl/streams-inl.hpp"
}  // namespace f64_past_cache
// NOLINTEND(readability-duplicate-include)

// One argument, in a form that a kernel can capture.
template <class T, bool by_accessor>
struct Bound {
  Bound(sycl::handler& /*handler*/, const Arg& arg) {
    if constexpr (std::is_pointer_v<T>) {
      if (arg.buffer() == nullptr || as_accessed(arg.buffer()) != nullptr)
        throw std::invalid_argument("a kernel's buffers are all accessors, or none");
      value = static_cast<T>(arg.buffer()->native());
    } else {
      value = arg.as<T>();
    }
  }
  [[nodiscard]] T get() const { return value; }
  T value;
};

template <class T>
struct Bound<T*, true> {
  Bound(sycl::handler& handler, const Arg& arg)
      : accessor(dynamic_cast<const Accessed&>(*arg.buffer()).buffer, handler) {}
  [[nodiscard]] T* get() const { return reinterpret_cast<T*>(&accessor[0]); }
  sycl::accessor<std::byte, 1,
                 std::is_const_v<T> ? sycl::access_mode::read : sycl::access_mode::read_write>
      accessor;
};

template <auto kernel, bool by_accessor, class... Params, std::size_t... i>
void submit_with(sycl::handler& handler, sycl::nd_range<1> range, std::span<const Arg> args,
                 void (* /*for its types*/)(Params...), std::index_sequence<i...> /*each*/) {
  [&](auto... bound) {
    handler.parallel_for(range, [=](sycl::nd_item<1>) { kernel(bound.get()...); });
  }(Bound<Params, by_accessor>(handler, args[i])...);
}

template <class... Params>
auto indices_of(void (*)(Params...)) -> std::index_sequence_for<Params...>;

template <auto kernel, bool takes_accessors>
void submit(sycl::handler& handler, sycl::nd_range<1> range, std::span<const Arg> args) {
  constexpr decltype(indices_of(kernel)) each;
  if (args.size() != each.size()) throw std::invalid_argument("wrong number of arguments");
  if constexpr (takes_accessors) {
    if (as_accessed(args[0].buffer()) != nullptr)
      return submit_with<kernel, true>(handler, range, args, kernel, each);
  }
  submit_with<kernel, false>(handler, range, args, kernel, each);
}

struct Form {
  std::string_view name;
  const char* text;  // What the program ends with.
  Submit submit;
  std::string_view real{};
  bool is_past_cache = false;
};

#define ANY_BUFFERS(name, text) \
  Form { #name, kernel_text::text, submit < name, true> }
#define POINTERS(name, text) \
  Form { #name, kernel_text::text, submit < name, false> }
#define STREAM(space, name, ...) \
  Form { #name, kernel_text::stream, submit < space::name, false>, __VA_ARGS__ }
#define STORING_STREAMS(space, ...)                                                  \
  STREAM(space, stream_copy, __VA_ARGS__), STREAM(space, stream_scale, __VA_ARGS__), \
      STREAM(space, stream_add, __VA_ARGS__), STREAM(space, stream_triad, __VA_ARGS__)

const std::array forms{ANY_BUFFERS(sum_contiguous, sums),
                       ANY_BUFFERS(sum_interleaved, sums),
                       ANY_BUFFERS(loop_flat, ccl),
                       ANY_BUFFERS(kiln_flat, ccl),
                       POINTERS(loop_graph, ccl),
                       POINTERS(kiln_graph, ccl),
                       POINTERS(count_launch, latency),
                       POINTERS(chase, latency),
#ifdef KILN_ON_HOST
                       STORING_STREAMS(f32_past_cache, "float", true),
                       STORING_STREAMS(f64_past_cache, "double", true),
#endif
                       STORING_STREAMS(f32, "float"),
                       STORING_STREAMS(f64, "double"),
                       STREAM(f32, stream_dot, "float"),
                       STREAM(f64, stream_dot, "double")};

}  // namespace FORMS

Submit COMPILED(const Program& program) {
  const auto real = program.defines.find("REAL");
  for (const FORMS::Form& form : FORMS::forms) {
    if (form.name == program.source.name && program.source.text.ends_with(form.text) &&
        form.real == (real == program.defines.end() ? "" : real->second) &&
        form.is_past_cache == program.defines.contains("PAST_CACHE"))
      return form.submit;
  }
  return nullptr;
}

}  // namespace kiln::dpcpp
