#include "kiln/google_benchmark.hpp"

#include <iostream>
#include <map>

#include "backends/backends.hpp"
#include "device/select.hpp"
#include "system/clock.hpp"
#include "system/text.hpp"

namespace kiln::google_benchmark {
namespace {

class WaitingKernel final : public Kernel {
 public:
  WaitingKernel(std::unique_ptr<Kernel> kernel, Queue& queue)
      : m_kernel(std::move(kernel)), m_queue(queue) {}
  [[nodiscard]] std::size_t max_group_size() const override { return m_kernel->max_group_size(); }
  void reach(std::span<const std::unique_ptr<Buffer>> buffers) override {
    m_kernel->reach(buffers);
  }
  void launch(Grid grid, std::span<const Arg> args) override {
    m_kernel->launch(grid, args);
    m_queue.finish();
  }

 private:
  std::unique_ptr<Kernel> m_kernel;
  Queue& m_queue;
};

// Waits for each thing that it queues, and counts what is allocated.
class WaitingQueue final : public Queue {
 public:
  explicit WaitingQueue(Queue& queue) : m_queue(queue) {}

  std::unique_ptr<Buffer> allocate(std::size_t size, Placement placement) override {
    bytes += static_cast<double>(size);
    ++buffers;
    return m_queue.allocate(size, placement);
  }
  void upload(Buffer& to, std::size_t offset, const void* from, std::size_t size) override {
    m_queue.upload(to, offset, from, size);
    finish();
  }
  void download(void* to, const Buffer& from, std::size_t offset, std::size_t size) override {
    m_queue.download(to, from, offset, size);
    finish();
  }
  void copy(Buffer& to, const Buffer& from, std::size_t size) override {
    m_queue.copy(to, from, size);
    finish();
  }
  std::unique_ptr<Event> upload_beside(Buffer& to, const void* from, std::size_t size) override {
    upload(to, 0, from, size);
    return mark();
  }
  std::unique_ptr<Buffer> wrap(void* host, std::size_t size) override {
    return m_queue.wrap(host, size);
  }
  std::byte* map(Buffer& buffer, bool to_write) override { return m_queue.map(buffer, to_write); }
  void unmap(Buffer& buffer) override { m_queue.unmap(buffer); }
  bool prefetch(Buffer& buffer) override {
    const bool can = m_queue.prefetch(buffer);
    finish();
    return can;
  }
  std::unique_ptr<Kernel> compile(const Program& program) override {
    return std::make_unique<WaitingKernel>(m_queue.compile(program), m_queue);
  }
  std::unique_ptr<Event> mark() override { return m_queue.mark(); }
  void finish() override { m_queue.finish(); }
  Blas& vendor_blas() override { return m_queue.vendor_blas(); }
  [[nodiscard]] void* native() const override { return m_queue.native(); }

  double bytes = 0;
  double buffers = 0;

 private:
  Queue& m_queue;
};

// An ordinary function has no parameter to pass these in.
const DeviceInfo* current_device = nullptr;
Queue* current_queue = nullptr;

template <class T>
T& inside_a_case(T* current) {
  if (current == nullptr)
    throw std::logic_error("only a function that a kiln runner runs has a device");
  return *current;
}

}  // namespace

const DeviceInfo& device() { return inside_a_case(current_device); }
Queue& queue() { return inside_a_case(current_queue); }

struct Runner::Devices {
  struct Chosen {
    std::unique_ptr<Backend> backend;
    std::optional<DeviceInfo> info;
  };

  Chosen& choose(const std::string& name) {
    const auto [entry, is_new] = chosen.try_emplace(name);
    Chosen& one = entry->second;
    if (!is_new) return one;
    const bool named = !selection.is_default() && selection.may_use(name);
    try {
      one.backend = make_backend(name);
      auto devices = one.backend->list();
      for (std::size_t i = 0; i < devices.size() && name != "cpu"; ++i)
        devices[i].id = name + ":" + std::to_string(i);
      const auto found = std::find_if(devices.begin(), devices.end(), [&](const DeviceInfo& info) {
        return selection.covers(info);
      });
      one.info = found != devices.end() ? *found : devices.at(0);
      if (named) listed.insert(listed.end(), devices.begin(), devices.end());
      benchmark::AddCustomContext(one.info->id, one.info->name);
    } catch (const Untestable& error) {
      std::cerr << "kiln: skipping " << name << ": " << error.what() << '\n';
    }
    return one;
  }

  void run_case(Chosen& one, const std::function<void(benchmark::State&)>& function,
                benchmark::State& state) {
    try {
      // One device is open at a time, since the CPU's pins this thread.
      if (std::exchange(opened, &one) != &one) open.reset();
      if (!open) open = one.backend->open(*one.info);
      WaitingQueue waiting(open->queue());
      current_device = &*one.info;
      current_queue = &waiting;
      const double began = now();
      function(state);
      const double ended = now();
      waiting.finish();
      if (now() - ended > 0.01 + 0.05 * (ended - began)) {
        state.SkipWithError(
            "work on the native queue outlasted the timing: call queue().finish() in the loop");
      }
      state.counters["allocated_bytes"] = {waiting.bytes, benchmark::Counter::kDefaults,
                                           benchmark::Counter::kIs1024};
      state.counters["allocated_buffers"] = waiting.buffers;
      ++(state.error_occurred() ? failed : passed);
    } catch (const Untestable& error) {
      state.SkipWithError(error.what());
    } catch (const std::exception& error) {
      state.SkipWithError(error.what());
      ++failed;
    }
    current_device = nullptr;
    current_queue = nullptr;
  }

  Selection selection;
  bool bad_option = false;
  std::map<std::string, Chosen> chosen;
  std::vector<DeviceInfo> listed;
  const Chosen* opened = nullptr;
  std::unique_ptr<Device> open;
  std::size_t passed = 0;
  std::size_t failed = 0;
};

Runner::Runner(int argc, char** argv) : m_devices(std::make_unique<Devices>()) {
  benchmark::Initialize(&argc, argv);
  constexpr std::string_view option = "--kiln_device=";
  for (const std::string_view argument :
       std::span(argv, static_cast<std::size_t>(argc)).subspan(1)) {
    try {
      if (!argument.starts_with(option))
        throw UsageError("unknown option " + std::string(argument));
      m_devices->selection = Selection(argument.substr(option.size()));
    } catch (const UsageError& error) {
      std::cerr << "kiln: " << printable(error.what()) << '\n';
      m_devices->bad_option = true;
    }
  }
}

Runner::~Runner() {
  benchmark::ClearRegisteredBenchmarks();
  benchmark::Shutdown();
}

void Runner::add(const std::string& name, const std::function<void(benchmark::State&)>& function,
                 const std::function<void(Registered*)>& configure,
                 const std::vector<std::string>& backends) {
  for (const std::string& backend : backends) {
    Devices::Chosen& one = m_devices->choose(backend);
    if (!one.info) continue;
    auto* registered = benchmark::RegisterBenchmark(
        (name + "/" + one.info->id).c_str(), [this, &one, function](benchmark::State& state) {
          m_devices->run_case(one, function, state);
        });
    // The main thread's CPU time says nothing of a device's.
    registered->UseRealTime();
    if (configure) configure(registered);
  }
}

int Runner::run() {
  if (m_devices->bad_option) return 2;
  try {
    (void)m_devices->selection.pick(m_devices->listed, {});
  } catch (const Untestable& error) {
    std::cerr << "kiln: " << printable(error.what()) << '\n';
    return 3;
  }
  const std::size_t matched = benchmark::RunSpecifiedBenchmarks();
  m_devices->open.reset();
  if (m_devices->failed > 0) return 1;
  // Listing the cases opens no device.
  return matched == 0 || (m_devices->opened != nullptr && m_devices->passed == 0) ? 3 : 0;
}

}  // namespace kiln::google_benchmark
