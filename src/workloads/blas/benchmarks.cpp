#include <array>
#include <ctime>

#include "system/clock.hpp"
#include "workloads/blas/data.hpp"

namespace kiln::blas {
namespace {

// The rank of each operand, and the operations per element of the largest: real, and complex.
struct Form {
  const char* name;
  const char* description;
  int x;
  int y;
  int z;
  double real_flops;
  double complex_flops;
};
constexpr std::array<Form, 5> forms{
    {{"add", "z = x + y, of vectors", 1, 1, 1, 1, 2},
     {"dot", "The inner product, with nothing conjugated", 1, 1, 0, 2, 8},
     {"outer", "The outer product", 1, 1, 2, 1, 6},
     {"gemv", "The matrix x times the vector y", 2, 1, 1, 2, 8},
     {"gemm", "The product of two matrices", 2, 2, 2, 2, 8}}};

const Choice number_type{"type", {"f32", "f64", "c64", "c128"}, {}, {"f32", "f64"}};
const Choice layout{"layout", {"row", "col"}, {}, {"row"}};
const Choice vector_layout{"layout", {"row", "col"}, {"row"}};
const Choice copy{"copy", {"no", "yes"}};
const Choice impl{"impl", {"kiln", "vendor", "loop"}, {"kiln"}};
const Count side{"n", {1, 4, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096}, {16, 64, 256, 1024}};
const Count length{"n", powers_of_two(0, 26, 2), {1 << 8, 1 << 13, 1 << 18, 1 << 23}};

Call vendors(State& state, const Task& task) {
  Blas& blas = state.queue().vendor_blas();
  state.note(blas.name());
  const Vectors on = task.on;
  if (task.operation == Operation::add) return [&blas, on] { blas.add(on); };
  if (task.operation == Operation::dot) return [&blas, on] { blas.dot(on); };
  if (task.operation == Operation::outer) return [&blas, on] { blas.outer(on); };
  if (task.operation == Operation::gemv)
    return [&blas, on, by_rows = task.by_rows] { blas.gemv(on, by_rows); };
  return [&blas, product = task.product()] { blas.gemm(product); };
}

Call implementation(State& state, const Task& task) {
  if (state[impl] == "vendor") return vendors(state, task);
  if (state[impl] == "loop") return textbook(state, task);
  return state.device().is_cpu() ? tuned_on_cpu(state, task) : tuned_on_device(state, task);
}

// A library's threads spin on after its last call, and would slow the next case.
void wait_for_quiet() {
  constexpr double nap = 0.004;
  for (int naps = 0; naps < 100; ++naps) {
    const std::clock_t before = std::clock();
    sleep_seconds(nap);
    if (static_cast<double>(std::clock() - before) < nap / 4 * CLOCKS_PER_SEC) return;
  }
}

// The operation works on buffers that only the timed copies fill, from ordinary host memory.
template <class T>
void time_with_copies(State& state, const Task& task, const Array<T>& x, const Array<T>& y,
                      const Array<T>& z) {
  Queue& queue = state.queue();
  const std::vector<T> host_x = state.read(x);
  const std::vector<T> host_y = state.read(y);
  std::vector<T> host_z = state.read(z);
  const auto like = [&](const Array<T>& array) {
    return queue.allocate(array.buffer().bytes(), Placement::device);
  };
  const auto d_x = like(x);
  const auto d_y = like(y);
  const auto d_z = like(z);
  queue.copy(*d_z, z.buffer(), d_z->bytes());
  const auto to_device = [&] {
    queue.upload(*d_x, 0, host_x.data(), d_x->bytes());
    queue.upload(*d_y, 0, host_y.data(), d_y->bytes());
  };
  state.time_phases({{"h2d", to_device},
                     {"kernel", implementation(state, {task.operation,
                                                       {task.on.type, task.on.n, *d_x, *d_y, *d_z},
                                                       task.by_rows})},
                     {"d2h", [&] { queue.download(host_z.data(), *d_z, 0, d_z->bytes()); }}},
                    [&] { queue.upload(z.buffer(), 0, host_z.data(), d_z->bytes()); });
}

template <class T>
void run(State& state, Operation operation, Type type) {
  const Form& form = forms.at(static_cast<std::size_t>(operation));
  const DeviceInfo& device = state.device();
  const std::size_t n = state[side];
  if (!device.has(real_type_of(type))) State::skip("the device has no f64");
  if (state[impl] == "loop" && operation == Operation::gemm &&
      n > (device.runs_on_host ? 512U : 2048U) && !state.was_given(side)) {
    State::skip("the loop would take minutes: ask for the size with -a n");
  }
  const auto count = [n](int rank) { return std::pow(static_cast<double>(n), rank); };
  const double bytes = (count(form.x) + count(form.y) + count(form.z)) * sizeof(T);
  const bool copies = state[copy] == "yes" && !device.is_cpu();
  state.require_bytes(bytes * (copies ? 3 : 1) +
                      (operation == Operation::gemm ? 3 * count(2) * sizeof(T) : 0));
  const int rank = operation == Operation::gemm ? 3 : std::max(form.x, form.z);
  state.work({(is_complex(type) ? form.complex_flops : form.real_flops) * count(rank), bytes, 0,
              real_type_of(type)});

  const bool by_rows = state[layout] == "row";
  const bool exchanged = by_rows && form.z == 2;
  const auto shape = [&](int sides) {
    return Shape(std::vector<std::size_t>(sides, n), sides == 2 && !by_rows);
  };
  const Data<T> data(operation, n, by_rows, state.seed());
  const auto x = state.input<T>(exchanged ? "y" : "x", shape(form.x),
                                [&](std::size_t i) { return data.value_of(data.x(i)); });
  const auto y = state.input<T>(exchanged ? "x" : "y", shape(form.y),
                                [&](std::size_t i) { return data.value_of(data.y(i)); });
  const auto z = state.output<T>("z", shape(form.z));
  const Task task{operation,
                  {type, n, x.buffer(), y.buffer(), z.buffer()},
                  by_rows && operation == Operation::gemv};
  if (copies) {
    time_with_copies(state, task, x, y, z);
  } else {
    if (state[copy] == "yes") state.note("the CPU needs no copies");
    state.time(implementation(state, task));
  }
  if (device.is_cpu() && state[impl] == "vendor") wait_for_quiet();
  data.check(state, z);
}

void run_in_its_type(State& state, Operation operation) {
  const Type type = type_named(state[number_type]).value();
  if (type == Type::f32) return run<float>(state, operation, type);
  if (type == Type::f64) return run<double>(state, operation, type);
  type == Type::c64 ? run<std::complex<float>>(state, operation, type)
                    : run<std::complex<double>>(state, operation, type);
}

}  // namespace
}  // namespace kiln::blas

kiln::Suite kiln::blas_benchmarks() {
  using namespace blas;
  Suite suite;
  for (const Form& form : forms) {
    const auto operation = static_cast<Operation>(suite.size());
    const bool has_matrix = std::max(form.x, form.z) == 2;
    suite.push_back(
        {std::string("blas.") + form.name,
         [operation](State& state) { run_in_its_type(state, operation); },
         {number_type, has_matrix ? layout : vector_layout, copy, has_matrix ? side : length, impl},
         form.description});
  }
  return suite;
}
