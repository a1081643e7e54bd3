#include "backends/opencl/api.hpp"
// SYCL's headers would choose another version of OpenCL.
#include <fmt/format.h>

#include <map>
#include <sycl/backend/opencl.hpp>

#include "backends/sycl/kernels.hpp"
#include "backends/sycl/memory.hpp"
#include "backends/sycl/queue.hpp"
#include "device/program_text.hpp"

namespace kiln::dpcpp {
namespace {

// Runs `call`, with SYCL's exceptions turned into kiln's.
template <class Call>
auto checked(const char* doing, Call call) {
  try {
    return call();
  } catch (const sycl::exception& error) {
    const std::string message = fmt::format("{}: {:.2000}", doing, error.what());
    // The runtime reports a lack of memory under the same code as a lost device.
    const bool is_fault =
        (error.code() == sycl::errc::runtime || error.code() == sycl::errc::kernel) &&
        message.find("OUT_OF_") == std::string::npos &&
        message.find("INVALID_") == std::string::npos;
    if (is_fault) throw DeviceError(message);
    throw Untestable(message);
  }
}

class Pointer final : public Buffer {
 public:
  Pointer(sycl::queue& queue, std::size_t bytes, Placement placement)
      : Buffer(bytes), m_queue(queue) {
    using sycl::usm::alloc;
    const auto [kind, aspect, name] =
        placement == Placement::device
            ? std::tuple(alloc::device, sycl::aspect::usm_device_allocations, "device")
        : placement == Placement::shared
            ? std::tuple(alloc::shared, sycl::aspect::usm_shared_allocations, "shared")
            : std::tuple(alloc::host, sycl::aspect::usm_host_allocations, "host");
    if (!queue.get_device().has(aspect))
      throw Untestable(fmt::format("the device has no {} USM", name));
    void* address = sycl::aligned_alloc(64, std::max<std::size_t>(bytes, 1), queue, kind);
    if (address == nullptr)
      throw Untestable(fmt::format("cannot allocate {} bytes of {} USM", bytes, name));
    set_addresses(kind == alloc::device ? nullptr : address, address);
  }
  ~Pointer() override {
    try {
      m_queue.wait();
      sycl::free(native(), m_queue);
    } catch (const sycl::exception&) {
      // The device is lost, which the next wait reports.
    }
  }

 private:
  sycl::queue& m_queue;
};

class Marker final : public Event {
 public:
  Marker(sycl::queue& queue, sycl::event made) : event(std::move(made)), m_queue(queue) {}
  void wait() override {
    checked("waiting for the device", [&] {
      // Intel's runtime keeps one core for the thread that waits, but gives it no work while it
      // waits for a profiling tag.
      if (m_queue.get_device().is_cpu() && !is_done()) m_queue.wait_and_throw();
      event.wait_and_throw();
    });
  }
  double seconds_since(Event& earlier) override {
    wait();
    return 1e-9 * static_cast<double>(end() - dynamic_cast<Marker&>(earlier).end());
  }

  sycl::event event;

 private:
  [[nodiscard]] bool is_done() const {
    return event.get_info<sycl::info::event::command_execution_status>() ==
           sycl::info::event_command_status::complete;
  }
  [[nodiscard]] std::int64_t end() const {
    return checked("timing", [&] {
      return static_cast<std::int64_t>(
          event.get_profiling_info<sycl::info::event_profiling::command_end>());
    });
  }

  sycl::queue& m_queue;
};

// Compiled ahead of time, or else from its text by an OpenCL driver under the runtime.
class Function final : public Kernel {
 public:
  Function(sycl::queue& queue, Submit submit) : m_queue(queue), m_submit(submit) {}
  Function(sycl::queue& queue, sycl::kernel kernel) : m_queue(queue), m_kernel(std::move(kernel)) {}

  [[nodiscard]] std::size_t max_group_size() const override {
    const sycl::device device = m_queue.get_device();
    if (m_kernel)
      return m_kernel->get_info<sycl::info::kernel_device_specific::work_group_size>(device);
    return std::min<std::size_t>(device.get_info<sycl::info::device::max_work_group_size>(), 256);
  }

  void launch(Grid grid, std::span<const Arg> args) override {
    const sycl::nd_range<1> range(grid.groups * grid.group_size, grid.group_size);
    checked("launching a kernel", [&] {
      m_queue.submit([&](sycl::handler& handler) {
        if (m_submit != nullptr) return m_submit(handler, range, args);
        for (int i = 0; const Arg& arg : args) {
          if (arg.buffer() != nullptr) {
            handler.set_arg(i++, arg.buffer()->native());
          } else {
            handler.set_arg(i++, sycl::ext::oneapi::experimental::raw_kernel_arg(
                                     arg.number().data(), arg.number().size()));
          }
        }
        handler.parallel_for(range, *m_kernel);
      });
    });
  }

 private:
  sycl::queue& m_queue;
  Submit m_submit = nullptr;
  std::optional<sycl::kernel> m_kernel;
};

sycl::queue make_queue(const sycl::device& device) {
  const auto rethrow = [](const sycl::exception_list& errors) {
    for (const std::exception_ptr& error : errors) std::rethrow_exception(error);
  };
  return sycl::queue(
      device, rethrow,
      {sycl::property::queue::in_order(), sycl::property::queue::enable_profiling()});
}

std::byte* address_of(const Buffer& buffer) { return static_cast<std::byte*>(buffer.native()); }

class OpenDevice final : public Device, public Queue {
 public:
  explicit OpenDevice(const sycl::device& device)
      : m_queue(make_queue(device)), m_beside(make_queue(device)) {}

  Queue& queue() override { return *this; }

  std::unique_ptr<Buffer> allocate(std::size_t bytes, Placement placement) override {
    return checked("allocating", [&]() -> std::unique_ptr<Buffer> {
      if (placement != Placement::runtime)
        return std::make_unique<Pointer>(m_queue, bytes, placement);
      return std::make_unique<Accessed>(sycl::buffer<std::byte>(sycl::range(bytes)));
    });
  }
  std::unique_ptr<Buffer> wrap(void* host, std::size_t bytes) override {
    return std::make_unique<Accessed>(
        sycl::buffer(static_cast<std::byte*>(host), sycl::range(bytes)));
  }
  std::byte* map(Buffer& buffer, bool to_write) override {
    auto* own = dynamic_cast<Accessed*>(&buffer);
    if (own == nullptr) return buffer.host();
    return checked("mapping a buffer", [&] {
      return to_write ? own->writing.emplace(own->buffer, sycl::no_init).get_pointer()
                      : const_cast<std::byte*>(own->reading.emplace(own->buffer).get_pointer());
    });
  }
  void unmap(Buffer& buffer) override {
    if (auto* own = dynamic_cast<Accessed*>(&buffer)) {
      own->writing.reset();
      own->reading.reset();
    }
  }
  bool prefetch(Buffer& buffer) override {
    checked("prefetching", [&] { m_queue.prefetch(buffer.native(), buffer.bytes()); });
    return true;
  }

  void upload(Buffer& to, std::size_t offset, const void* from, std::size_t bytes) override {
    submit("copying to the device", [&](sycl::handler& handler) {
      const Accessed* own = as_accessed(&to);
      if (own == nullptr) return handler.memcpy(address_of(to) + offset, from, bytes);
      handler.copy(static_cast<const std::byte*>(from),
                   sycl::accessor(own->buffer, handler, sycl::range(bytes), sycl::id(offset),
                                  sycl::write_only, sycl::no_init));
    });
  }
  void download(void* to, const Buffer& from, std::size_t offset, std::size_t bytes) override {
    submit("copying from the device", [&](sycl::handler& handler) {
      const Accessed* own = as_accessed(&from);
      if (own == nullptr) return handler.memcpy(to, address_of(from) + offset, bytes);
      handler.copy(sycl::accessor(own->buffer, handler, sycl::range(bytes), sycl::id(offset),
                                  sycl::read_only),
                   static_cast<std::byte*>(to));
    });
  }
  void copy(Buffer& to, const Buffer& from, std::size_t bytes) override {
    submit("copying on the device",
           [&](sycl::handler& handler) { handler.memcpy(to.native(), from.native(), bytes); });
  }
  std::unique_ptr<Event> upload_beside(Buffer& to, const void* from, std::size_t bytes) override {
    return checked("copying to the device", [&] {
      auto done = std::make_unique<Marker>(m_beside, m_beside.memcpy(to.native(), from, bytes));
      m_queue.ext_oneapi_submit_barrier({done->event});
      return done;
    });
  }

  std::unique_ptr<Kernel> compile(const Program& program) override {
    const sycl::device device = m_queue.get_device();
    if (const Submit submit = (device.is_cpu() ? compiled_for_cpus : compiled_for_gpus)(program))
      return std::make_unique<Function>(m_queue, submit);
    constexpr auto under = sycl::backend::opencl;
    const std::string& name = program.source.name;
    if (device.get_backend() != under)
      throw Untestable(fmt::format("the kernel {} has no form for SYCL on this device", name));
    const std::string text = program_text(program, &KernelSource::opencl);
    if (!m_programs.contains(text)) {
      const opencl::Owned<cl_context> context(sycl::get_native<under>(m_queue.get_context()));
      m_programs.emplace(text,
                         opencl::build(context.get(), sycl::get_native<under>(device), text, name));
    }
    const opencl::Owned<cl_kernel> kernel(opencl::create(
        "finding the kernel " + name, clCreateKernel, m_programs.at(text).get(), name.c_str()));
    return checked("adopting a kernel", [&] {
      return std::make_unique<Function>(
          m_queue, sycl::make_kernel<under>(kernel.get(), m_queue.get_context()));
    });
  }

  std::unique_ptr<Event> mark() override {
    return checked("marking the queue", [&] {
      return std::make_unique<Marker>(
          m_queue, sycl::ext::oneapi::experimental::submit_profiling_tag(m_queue));
    });
  }
  void finish() override {
    checked("waiting for the device", [&] { m_queue.wait_and_throw(); });
  }
  Blas& vendor_blas() override { throw Untestable("the SYCL backend has no vendor BLAS"); }
  [[nodiscard]] void* native() const override { return &m_queue; }

 private:
  template <class Commands>
  void submit(const char* doing, Commands commands) {
    checked(doing, [&] { m_queue.submit(commands); });
  }

  mutable sycl::queue m_queue;
  sycl::queue m_beside;
  std::map<std::string, opencl::Owned<cl_program>> m_programs;
};

}  // namespace

std::unique_ptr<Device> open_device(const sycl::device& device) {
  return checked("opening the device", [&] { return std::make_unique<OpenDevice>(device); });
}

}  // namespace kiln::dpcpp
