#include "backends/opencl/queue.hpp"

#include <fmt/format.h>

#include <map>

#include "backends/cpu/pages.hpp"
#include "backends/opencl/clblast.hpp"
#include "device/program_text.hpp"
#include "kiln/error.hpp"

namespace kiln::opencl {
namespace {

// Pinned memory is a buffer that stays mapped, and whose address goes to the copies.
class Memory final : public Buffer {
 public:
  Memory(cl_context context, cl_command_queue queue, std::size_t bytes, cl_mem_flags flags,
         void* over = nullptr)
      : Buffer(bytes),
        m_queue(queue),
        m_memory(create("allocating " + std::to_string(bytes) + " bytes", clCreateBuffer, context,
                        CL_MEM_READ_WRITE | flags, std::max<std::size_t>(bytes, 1), over)) {
    set_addresses(nullptr, m_memory.get());
  }
  ~Memory() override { unmap(); }

  void map(cl_map_flags flags) {
    set_addresses(create("mapping a buffer", clEnqueueMapBuffer, m_queue, m_memory.get(), CL_TRUE,
                         flags, 0, std::max<std::size_t>(bytes(), 1), 0, nullptr, nullptr),
                  m_memory.get());
  }
  cl_int unmap() {
    void* address = host();
    set_addresses(nullptr, m_memory.get());
    return address == nullptr
               ? CL_SUCCESS
               : clEnqueueUnmapMemObject(m_queue, m_memory.get(), address, 0, nullptr, nullptr);
  }

 private:
  cl_command_queue m_queue;
  Owned<cl_mem> m_memory;
};

// A CPU's buffer on huge pages, which the driver's own allocation is not.
class HostMemory final : public Buffer {
 public:
  HostMemory(cl_context context, std::size_t bytes) : Buffer(bytes) {
    auto pages = std::make_unique<cpu::Pages>(bytes);
    m_memory.reset(create("allocating", clCreateBuffer, context,
                          CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes, pages->native()));
    // Queued work may still use them when this goes.
    const auto release = [](cl_mem /*memory*/, void* owned) {
      delete static_cast<cpu::Pages*>(owned);
    };
    check(clSetMemObjectDestructorCallback(m_memory.get(), release, pages.release()), "allocating");
    set_addresses(nullptr, m_memory.get());
  }

 private:
  Owned<cl_mem> m_memory;
};

// Fine-grained SVM, which the host may touch without mapping it.
class SharedMemory final : public Buffer {
 public:
  SharedMemory(cl_context context, cl_command_queue queue, std::size_t bytes)
      : Buffer(bytes), m_context(context), m_queue(queue) {
    void* address = clSVMAlloc(context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER,
                               std::max<std::size_t>(bytes, 1), 0);
    if (address == nullptr)
      throw Untestable(fmt::format("cannot allocate {} bytes of shared memory", bytes));
    set_addresses(address, nullptr);
  }
  // Seen as a buffer, it goes through the same calls as any other. A graph's pieces need none.
  [[nodiscard]] void* native() const override {
    if (!m_view) {
      m_view.reset(create("viewing shared memory", clCreateBuffer, m_context,
                          CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                          std::max<std::size_t>(bytes(), 1), host<void>()));
    }
    return m_view.get();
  }
  ~SharedMemory() override {
    clFinish(m_queue);
    m_view.reset();
    clSVMFree(m_context, host());
  }

 private:
  cl_context m_context;
  cl_command_queue m_queue;
  mutable Owned<cl_mem> m_view;
};

cl_mem memory_of(const Buffer& buffer) { return static_cast<cl_mem>(buffer.native()); }

class Marker final : public Event {
 public:
  explicit Marker(cl_command_queue queue) {
    cl_event event = nullptr;
    check(clEnqueueMarkerWithWaitList(queue, 0, nullptr, &event), "marking the queue");
    m_event.reset(event);
    check(clFlush(queue), "starting the queue");
  }
  [[nodiscard]] cl_event native() const { return m_event.get(); }
  void wait() override {
    cl_event event = m_event.get();
    check(clWaitForEvents(1, &event), "waiting for the device");
  }
  double seconds_since(Event& earlier) override {
    wait();
    return 1e-9 * static_cast<double>(end() - dynamic_cast<Marker&>(earlier).end());
  }

 private:
  [[nodiscard]] cl_long end() const {
    return ask<cl_long>(clGetEventProfilingInfo, m_event.get(), CL_PROFILING_COMMAND_END);
  }
  Owned<cl_event> m_event;
};

class Function final : public Kernel {
 public:
  Function(cl_program program, const std::string& name, cl_device_id device, cl_command_queue queue)
      : m_kernel(create("finding the kernel " + name, clCreateKernel, program, name.c_str())),
        m_doing("launching " + name),
        m_device(device),
        m_queue(queue) {}

  [[nodiscard]] std::size_t max_group_size() const override {
    return std::max<std::size_t>(ask<std::size_t>(clGetKernelWorkGroupInfo, m_kernel.get(),
                                                  m_device, CL_KERNEL_WORK_GROUP_SIZE),
                                 1);
  }
  void reach(std::span<const std::unique_ptr<Buffer>> buffers) override {
    std::vector<void*> addresses;
    for (const auto& buffer : buffers) {
      if (dynamic_cast<SharedMemory*>(buffer.get()) != nullptr) addresses.push_back(buffer->host());
    }
    if (addresses.empty()) return;
    check(clSetKernelExecInfo(m_kernel.get(), CL_KERNEL_EXEC_INFO_SVM_PTRS,
                              addresses.size() * sizeof(void*), addresses.data()),
          m_doing);
  }
  void launch(Grid grid, std::span<const Arg> args) override {
    for (cl_uint i = 0; i < args.size(); ++i) {
      cl_mem memory = args[i].buffer() != nullptr ? memory_of(*args[i].buffer()) : nullptr;
      check(
          memory != nullptr
              ? clSetKernelArg(m_kernel.get(), i, sizeof(cl_mem), static_cast<void*>(&memory))
              : clSetKernelArg(m_kernel.get(), i, args[i].number().size(), args[i].number().data()),
          m_doing);
    }
    const std::size_t items = grid.groups * grid.group_size;
    check(clEnqueueNDRangeKernel(m_queue, m_kernel.get(), 1, nullptr, &items, &grid.group_size, 0,
                                 nullptr, nullptr),
          m_doing);
  }

 private:
  Owned<cl_kernel> m_kernel;
  std::string m_doing;
  cl_device_id m_device;
  cl_command_queue m_queue;
};

class OpenDevice final : public Device, public Queue {
 public:
  explicit OpenDevice(cl_device_id device)
      : m_device(device),
        m_context(
            create("opening the device", clCreateContext, nullptr, 1, &device, nullptr, nullptr)),
        m_queue(make_queue()) {}
  ~OpenDevice() override { clFinish(m_queue.get()); }

  Queue& queue() override { return *this; }

  std::unique_ptr<Buffer> allocate(std::size_t bytes, Placement placement) override {
    if (placement == Placement::device && bytes >= 1 << 19 && is_cpu(m_device))
      return std::make_unique<HostMemory>(m_context.get(), bytes);
    if (placement != Placement::shared) {
      const bool on_host = placement == Placement::pinned || placement == Placement::mapped;
      auto memory = std::make_unique<Memory>(m_context.get(), m_queue.get(), bytes,
                                             on_host ? CL_MEM_ALLOC_HOST_PTR : 0);
      if (placement == Placement::pinned) memory->map(CL_MAP_READ | CL_MAP_WRITE);
      return memory;
    }
    if ((ask<cl_bitfield>(clGetDeviceInfo, m_device, CL_DEVICE_SVM_CAPABILITIES) &
         CL_DEVICE_SVM_FINE_GRAIN_BUFFER) == 0) {
      throw Untestable("the device has no fine-grained shared virtual memory");
    }
    return std::make_unique<SharedMemory>(m_context.get(), m_queue.get(), bytes);
  }
  void upload(Buffer& to, std::size_t offset, const void* from, std::size_t bytes) override {
    check(clEnqueueWriteBuffer(m_queue.get(), memory_of(to), CL_FALSE, offset, bytes, from, 0,
                               nullptr, nullptr),
          "copying to the device");
  }
  void download(void* to, const Buffer& from, std::size_t offset, std::size_t bytes) override {
    check(clEnqueueReadBuffer(m_queue.get(), memory_of(from), CL_FALSE, offset, bytes, to, 0,
                              nullptr, nullptr),
          "copying from the device");
  }
  void copy(Buffer& to, const Buffer& from, std::size_t bytes) override {
    check(clEnqueueCopyBuffer(m_queue.get(), memory_of(from), memory_of(to), 0, 0, bytes, 0,
                              nullptr, nullptr),
          "copying on the device");
  }
  std::unique_ptr<Event> upload_beside(Buffer& to, const void* from, std::size_t bytes) override {
    if (!m_beside) m_beside.reset(make_queue());
    check(clEnqueueWriteBuffer(m_beside.get(), memory_of(to), CL_FALSE, 0, bytes, from, 0, nullptr,
                               nullptr),
          "copying to the device");
    auto done = std::make_unique<Marker>(m_beside.get());
    cl_event event = done->native();
    check(clEnqueueBarrierWithWaitList(m_queue.get(), 1, &event, nullptr), "joining two queues");
    return done;
  }
  std::unique_ptr<Buffer> wrap(void* host, std::size_t bytes) override {
    return std::make_unique<Memory>(m_context.get(), m_queue.get(), bytes, CL_MEM_USE_HOST_PTR,
                                    host);
  }
  std::byte* map(Buffer& buffer, bool to_write) override {
    if (auto* memory = dynamic_cast<Memory*>(&buffer))
      memory->map(to_write ? CL_MAP_WRITE_INVALIDATE_REGION : CL_MAP_READ);
    return buffer.host();
  }
  void unmap(Buffer& buffer) override {
    if (auto* memory = dynamic_cast<Memory*>(&buffer)) check(memory->unmap(), "unmapping a buffer");
  }
  bool prefetch(Buffer& buffer) override {
    cl_mem memory = memory_of(buffer);
    check(clEnqueueMigrateMemObjects(m_queue.get(), 1, &memory, 0, 0, nullptr, nullptr),
          "prefetching");
    return true;
  }
  std::unique_ptr<Kernel> compile(const Program& program) override {
    const std::string text = program_text(program, &KernelSource::opencl);
    if (!m_programs.contains(text))
      m_programs.emplace(text, build(m_context.get(), m_device, text, program.source.name));
    return std::make_unique<Function>(m_programs.at(text).get(), program.source.name, m_device,
                                      m_queue.get());
  }
  std::unique_ptr<Event> mark() override { return std::make_unique<Marker>(m_queue.get()); }
  void finish() override { check(clFinish(m_queue.get()), "waiting for the device"); }
  Blas& vendor_blas() override {
    if (!m_blas) m_blas = load_clblast(m_queue.get());
    return *m_blas;
  }
  [[nodiscard]] void* native() const override { return m_queue.get(); }

 private:
  cl_command_queue make_queue() {
    return create("making a queue", clCreateCommandQueue, m_context.get(), m_device,
                  CL_QUEUE_PROFILING_ENABLE);
  }

  cl_device_id m_device;
  Owned<cl_context> m_context;
  Owned<cl_command_queue> m_queue;
  Owned<cl_command_queue> m_beside;
  std::map<std::string, Owned<cl_program>> m_programs;
  std::unique_ptr<Blas> m_blas;
};

}  // namespace

std::unique_ptr<Device> open_device(cl_device_id device) {
  return std::make_unique<OpenDevice>(device);
}

}  // namespace kiln::opencl
