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
  Memory(cl_context context, cl_command_queue queue, std::size_t bytes, bool pinned)
      : Buffer(bytes), m_queue(queue) {
    const std::size_t size = std::max<std::size_t>(bytes, 1);
    const std::string doing = fmt::format("allocating {} bytes", bytes);
    m_memory.reset(create(doing, clCreateBuffer, context,
                          CL_MEM_READ_WRITE | (pinned ? CL_MEM_ALLOC_HOST_PTR : 0), size, nullptr));
    set_addresses(pinned ? create(doing, clEnqueueMapBuffer, queue, m_memory.get(), CL_TRUE,
                                  CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, nullptr, nullptr)
                         : nullptr,
                  m_memory.get());
  }
  ~Memory() override {
    if (host() != nullptr)
      clEnqueueUnmapMemObject(m_queue, m_memory.get(), host(), 0, nullptr, nullptr);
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
    // Seen as a buffer, it goes through the same calls as any other.
    m_view.reset(create("allocating shared memory", clCreateBuffer, context,
                        CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, std::max<std::size_t>(bytes, 1),
                        address));
    set_addresses(address, m_view.get());
  }
  ~SharedMemory() override {
    clFinish(m_queue);
    m_view.reset();
    clSVMFree(m_context, host());
  }

 private:
  cl_context m_context;
  cl_command_queue m_queue;
  Owned<cl_mem> m_view;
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
        m_queue(create("making a queue", clCreateCommandQueue, m_context.get(), device,
                       CL_QUEUE_PROFILING_ENABLE)) {}
  ~OpenDevice() override { clFinish(m_queue.get()); }

  Queue& queue() override { return *this; }

  std::unique_ptr<Buffer> allocate(std::size_t bytes, Placement placement) override {
    if (placement == Placement::device && bytes >= 1 << 19 && is_cpu(m_device))
      return std::make_unique<HostMemory>(m_context.get(), bytes);
    if (placement != Placement::shared) {
      return std::make_unique<Memory>(m_context.get(), m_queue.get(), bytes,
                                      placement == Placement::pinned);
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
  std::unique_ptr<Kernel> compile(const Program& program) override {
    const std::string text = program_text(program, &KernelSource::opencl);
    if (!m_programs.contains(text)) m_programs.emplace(text, build(text, program.source.name));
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
  Owned<cl_program> build(const std::string& text, const std::string& name) {
    const char* start = text.c_str();
    Owned<cl_program> program(create("compiling " + name, clCreateProgramWithSource,
                                     m_context.get(), 1, &start, nullptr));
    const cl_int status =
        clBuildProgram(program.get(), 1, &m_device,
                       is_cpu(m_device) ? "-cl-std=CL1.2 -w -DKILN_ON_HOST" : "-cl-std=CL1.2 -w",
                       nullptr, nullptr);
    if (status == CL_BUILD_PROGRAM_FAILURE) {
      throw Untestable(fmt::format(
          "{} does not compile: {:.2000}", name,
          ask<std::string>(clGetProgramBuildInfo, program.get(), m_device, CL_PROGRAM_BUILD_LOG)));
    }
    check(status, "compiling " + name);
    return program;
  }

  cl_device_id m_device;
  Owned<cl_context> m_context;
  Owned<cl_command_queue> m_queue;
  std::map<std::string, Owned<cl_program>> m_programs;
  std::unique_ptr<Blas> m_blas;
};

}  // namespace

std::unique_ptr<Device> open_device(cl_device_id device) {
  return std::make_unique<OpenDevice>(device);
}

}  // namespace kiln::opencl
