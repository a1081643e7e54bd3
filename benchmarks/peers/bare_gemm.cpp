// bare_gemm N SECONDS: kiln's own kernel on plain matrices, with no new data and no checks.

#include <string>

#include "backends/cpu/backend.hpp"
#include "peer.hpp"
#include "simd/gemm.hpp"
#include "workloads/burn/gemm_layout.hpp"

int main(int argc, char** argv) {
  using namespace kiln;
  if (argc != 3) return 2;
  const std::size_t n = std::stoul(argv[1]);
  const auto backend = cpu::make_backend();
  const DeviceInfo info = backend->list().at(0);
  const auto device = backend->open(info);
  const burn::GemmLayout layout(n, Type::f64, info);
  const std::size_t stride = layout.stride_of_a();
  const std::size_t each = layout.blocking().scratch_elements();
  const auto a = peer::random_doubles(n * stride, 1);
  const auto b = peer::random_doubles(n * stride, 2);
  const auto c = peer::random_doubles(n * stride, 3);
  const auto scratch = peer::random_doubles(each * info.lanes(), 4);
  const auto matrix = [&](const Buffer& buffer) {
    return simd::Matrix<double>{buffer.host<double>(), n, n, stride};
  };
  peer::print_rate(2.0 * static_cast<double>(n * n * n), std::stod(argv[2]), [&] {
    device->on_lanes(info.lanes(), [&](std::size_t lane) {
      const burn::Range rows = burn::Range{0, n}.share(lane, info.lanes());
      simd::gemm<double>({matrix(*a).part(rows.first, 0, rows.size(), n), matrix(*b),
                          matrix(*c).part(rows.first, 0, rows.size(), n), layout.blocking(),
                          scratch->host<double>() + each * lane});
    });
  });
}
