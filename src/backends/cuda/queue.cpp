#include "backends/cuda/queue.hpp"

#include <fmt/format.h>

#include <bit>
#include <map>

#include "backends/cuda/compiler.hpp"
#include "backends/cuda/cublas.hpp"
#include "device/program_text.hpp"
#include "kiln/error.hpp"
#include "system/files.hpp"

namespace kiln::cuda {
namespace {

CUdeviceptr address_of(const Buffer& buffer) { return std::bit_cast<CUdeviceptr>(buffer.native()); }

std::size_t free_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(driver().cuMemGetInfo(&free, &total), "asking for the free memory");
  return free;
}

class Memory final : public Buffer {
 public:
  Memory(std::size_t bytes, Placement placement, CUstream stream)
      : Buffer(bytes), m_placement(placement), m_stream(stream) {
    const std::size_t size = std::max<std::size_t>(bytes, 1);
    const std::string doing = fmt::format("allocating {} bytes", bytes);
    void* host = nullptr;
    CUdeviceptr device = 0;
    if (placement == Placement::pinned) {
      check(driver().cuMemHostAlloc(&host, size, 0), doing);
    } else if (placement == Placement::mapped) {
      check(driver().cuMemHostAlloc(&host, size, CU_MEMHOSTALLOC_DEVICEMAP), doing);
      check(driver().cuMemHostGetDevicePointer(&device, host, 0), doing);
    } else if (placement == Placement::runtime) {
      throw Untestable("CUDA has no buffers that the runtime places");
    } else if (placement == Placement::shared) {
      // The driver would allow it, and the card can then hang.
      if (size > free_memory())
        throw Untestable(doing + ": more managed memory than the card has free");
      check(driver().cuMemAllocManaged(&device, size, CU_MEM_ATTACH_GLOBAL), doing);
      host = std::bit_cast<void*>(device);
    } else {
      check(driver().cuMemAlloc(&device, size), doing);
    }
    set_addresses(host, device != 0 ? std::bit_cast<void*>(device) : host);
  }
  ~Memory() override {
    driver().cuStreamSynchronize(m_stream);
    m_placement == Placement::pinned || m_placement == Placement::mapped
        ? driver().cuMemFreeHost(host())
        : driver().cuMemFree(address_of(*this));
  }

 private:
  Placement m_placement;
  CUstream m_stream;
};

class Marker final : public Event {
 public:
  explicit Marker(CUstream stream) : m_event(nullptr, driver().cuEventDestroy) {
    CUevent event = nullptr;
    check(driver().cuEventCreate(&event, CU_EVENT_BLOCKING_SYNC), "marking the stream");
    m_event.reset(event);
    check(driver().cuEventRecord(event, stream), "marking the stream");
  }
  [[nodiscard]] CUevent native() const { return m_event.get(); }
  void wait() override {
    check(driver().cuEventSynchronize(m_event.get()), "waiting for the device");
  }
  double seconds_since(Event& earlier) override {
    wait();
    float milliseconds = 0;
    check(driver().cuEventElapsedTime(&milliseconds, dynamic_cast<Marker&>(earlier).m_event.get(),
                                      m_event.get()),
          "timing");
    return 1e-3 * milliseconds;
  }

 private:
  std::unique_ptr<CUevent_st, CUresult (*)(CUevent)> m_event;
};

class Function final : public Kernel {
 public:
  Function(CUmodule module, const std::string& name, CUstream stream)
      : m_doing("launching " + name), m_stream(stream) {
    check(driver().cuModuleGetFunction(&m_function, module, name.c_str()),
          "finding the kernel " + name);
  }

  [[nodiscard]] std::size_t max_group_size() const override {
    int threads = 0;
    check(
        driver().cuFuncGetAttribute(&threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, m_function),
        m_doing);
    return static_cast<std::size_t>(threads);
  }
  void launch(Grid grid, std::span<const Arg> args) override {
    if (std::max(grid.groups, grid.group_size) > INT32_MAX)
      throw Untestable(m_doing + ": the grid is too large");
    m_values.assign(args.size(), 0);
    m_pointers.clear();
    for (const Arg& arg : args) {
      std::uint64_t& value = m_values[m_pointers.size()];
      if (arg.buffer() != nullptr) value = address_of(*arg.buffer());
      std::copy(arg.number().begin(), arg.number().end(), reinterpret_cast<std::byte*>(&value));
      m_pointers.push_back(&value);
    }
    check(driver().cuLaunchKernel(m_function, static_cast<unsigned>(grid.groups), 1, 1,
                                  static_cast<unsigned>(grid.group_size), 1, 1, 0, m_stream,
                                  m_pointers.data(), nullptr),
          m_doing);
  }

 private:
  std::string m_doing;
  CUstream m_stream;
  CUfunction m_function = nullptr;
  std::vector<std::uint64_t> m_values;
  std::vector<void*> m_pointers;
};

class OpenDevice final : public Device, public Queue {
 public:
  OpenDevice(CUdevice device, const Toolkit& toolkit) : m_device(device), m_toolkit(toolkit) {
    // A wait that spins would take a core from the CPU's own burn.
    driver().cuDevicePrimaryCtxSetFlags(device, CU_CTX_SCHED_BLOCKING_SYNC);
    CUcontext context = nullptr;
    check(driver().cuDevicePrimaryCtxRetain(&context, device), "opening the device");
    check(driver().cuCtxSetCurrent(context), "opening the device");
    check(driver().cuStreamCreate(&m_stream, CU_STREAM_DEFAULT), "making a stream");
  }
  ~OpenDevice() override {
    m_blas.reset();
    if (m_beside != nullptr) driver().cuStreamDestroy(m_beside);
    driver().cuStreamDestroy(m_stream);
    driver().cuDevicePrimaryCtxRelease(m_device);
  }

  Queue& queue() override { return *this; }
  std::optional<std::uint64_t> free_bytes() override { return free_memory(); }

  std::unique_ptr<Buffer> allocate(std::size_t bytes, Placement placement) override {
    return std::make_unique<Memory>(bytes, placement, m_stream);
  }
  void upload(Buffer& to, std::size_t offset, const void* from, std::size_t bytes) override {
    check(driver().cuMemcpyHtoDAsync(address_of(to) + offset, from, bytes, m_stream),
          "copying to the device");
  }
  void download(void* to, const Buffer& from, std::size_t offset, std::size_t bytes) override {
    check(driver().cuMemcpyDtoHAsync(to, address_of(from) + offset, bytes, m_stream),
          "copying from the device");
  }
  void copy(Buffer& to, const Buffer& from, std::size_t bytes) override {
    check(driver().cuMemcpyDtoDAsync(address_of(to), address_of(from), bytes, m_stream),
          "copying on the device");
  }
  std::unique_ptr<Event> upload_beside(Buffer& to, const void* from, std::size_t bytes) override {
    if (m_beside == nullptr)
      check(driver().cuStreamCreate(&m_beside, CU_STREAM_NON_BLOCKING), "making a stream");
    check(driver().cuMemcpyHtoDAsync(address_of(to), from, bytes, m_beside),
          "copying to the device");
    auto done = std::make_unique<Marker>(m_beside);
    check(driver().cuStreamWaitEvent(m_stream, done->native(), 0), "joining two streams");
    return done;
  }
  bool prefetch(Buffer& buffer) override {
    if (attribute(m_device, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS) == 0) return false;
    check(driver().prefetch(address_of(buffer), buffer.bytes(), m_device, m_stream), "prefetching");
    return true;
  }
  std::unique_ptr<Kernel> compile(const Program& program) override {
    const std::string text = program_text(program);
    CUmodule& module = m_modules[text];
    if (module == nullptr)
      check(driver().cuModuleLoadData(&module, image_of(text).c_str()),
            "loading " + program.source.name);
    return std::make_unique<Function>(module, program.source.name, m_stream);
  }
  std::unique_ptr<Event> mark() override { return std::make_unique<Marker>(m_stream); }
  void finish() override {
    check(driver().cuStreamSynchronize(m_stream), "waiting for the device");
  }
  Blas& vendor_blas() override {
    if (!m_toolkit.cublas_lt) throw Untestable("cuBLAS 12 or 13 was not found");
    if (!m_blas) m_blas = make_cublas(*m_toolkit.cublas_lt, *this);
    return *m_blas;
  }
  [[nodiscard]] void* native() const override { return m_stream; }

 private:
  [[nodiscard]] std::string image_of(const std::string& text) const {
    if (m_toolkit.nvrtc)
      return Compiler(*m_toolkit.nvrtc).compile_cached(text, architecture_of(m_device));
    if (auto ptx = read_text(shipped_ptx(text))) return *ptx;
    throw Untestable("this kernel needs NVRTC 12 or 13, from the CUDA toolkit");
  }

  CUdevice m_device;
  Toolkit m_toolkit;
  CUstream m_stream = nullptr;
  CUstream m_beside = nullptr;
  std::map<std::string, CUmodule> m_modules;
  std::unique_ptr<Blas> m_blas;
};

}  // namespace

std::unique_ptr<Device> open_device(CUdevice device, const Toolkit& toolkit) {
  return std::make_unique<OpenDevice>(device, toolkit);
}

}  // namespace kiln::cuda
