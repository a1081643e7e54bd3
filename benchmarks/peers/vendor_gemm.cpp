// vendor_gemm BACKEND TYPE N SECONDS: the first device's vendor BLAS in a loop, unverified, on the
// full-mantissa data and with the output type of a burn.
#include <string>

#include "api/crew.hpp"
#include "backends/backends.hpp"
#include "peer.hpp"
#include "workloads/burn/device_operands.hpp"

int main(int argc, char** argv) try {
  using namespace kiln;
  if (argc != 5) return 2;
  const auto backend = make_backend(argv[1]);
  const burn::Setting setting{
      {burn::Workload::gemm, type_named(argv[2]).value(), std::stoul(argv[3])},
      backend->list().at(0)};
  const auto device = backend->open(setting.device);
  const Type type = setting.step.type;
  const std::size_t n = setting.step.size;
  const std::size_t side = simd::round_up(n, 16);
  const bool by_rows = setting.device.burns_with_vendor_blas;
  Drill none;
  Crew(*device, 1, 0, none, {}).run([&](Lane& lane) {
    Queue& queue = lane.queue();
    const auto a = queue.allocate(side * side * size_of(type), Placement::device);
    const auto b = queue.allocate(a->bytes(), Placement::device);
    const auto c = queue.allocate(std::max(a->bytes(), side * side * 4), Placement::device);
    burn::OperandWriter writer(lane, setting, side, by_rows);
    writer.write({type, 1, n, false}, true, *a);
    writer.write({type, 1, n, false}, false, *b);
    // The queue stays full: each wait is for the product before the one just queued.
    const auto multiply = [&] {
      queue.vendor_blas().gemm(
          {type, side, side, side, {*a, 0, side}, {*b, 0, side}, {*c, 0, side}, by_rows});
    };
    multiply();
    queue.finish();
    auto earlier = queue.mark();
    peer::print_rate(2.0 * static_cast<double>(n * n * n), std::stod(argv[4]), [&] {
      multiply();
      std::exchange(earlier, queue.mark())->wait();
    });
    queue.finish();
  });
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 3;
}
