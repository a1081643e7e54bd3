#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <map>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>

#include <type_traits>
#include <utility>

#include "kiln/buffer.hpp"

namespace kiln {

/// One argument of a launch: a buffer, or a number of exactly the parameter's type.
class Arg {
 public:
  Arg(const Buffer& buffer) : m_buffer(&buffer) {}

  template <class T>
  requires std::is_arithmetic_v<T> &&(sizeof(T) <= 8) Arg(T number) : m_size(sizeof(T)) {
    std::memcpy(m_number.data(), &number, sizeof(T));
  }

  [[nodiscard]] const Buffer* buffer() const { return m_buffer; }
  [[nodiscard]] std::span<const std::byte> number() const { return {m_number.data(), m_size}; }

  /// The argument as a host function's parameter.
  template <class T>
  [[nodiscard]] T as() const {
    if constexpr (std::is_pointer_v<T>) {
      if (m_buffer == nullptr) throw std::invalid_argument("a number was passed for a buffer");
      return m_buffer->host<std::remove_pointer_t<T>>();
    } else {
      if (m_size != sizeof(T)) throw std::invalid_argument("an argument has the wrong type");
      T number;
      std::memcpy(&number, m_number.data(), sizeof(T));
      return number;
    }
  }

 private:
  const Buffer* m_buffer = nullptr;
  alignas(8) std::array<std::byte, 8> m_number{};
  std::size_t m_size = 0;
};

/// How many work-groups a launch has, and how many work-items each.
struct Grid {
  std::size_t groups = 1;
  std::size_t group_size = 1;
};

/// The part of a launch that one host thread runs: the groups from `first` to before `last`.
struct GroupRange {
  Grid grid;
  std::size_t first = 0;
  std::size_t last = 0;
};

using HostKernel = void (*)(const GroupRange&, std::span<const Arg>);

namespace detail {
template <class... Params>
void call_with(void (*function)(const GroupRange&, Params...), const GroupRange& range,
               std::span<const Arg> args) {
  if (args.size() != sizeof...(Params)) throw std::invalid_argument("wrong number of arguments");
  [&]<std::size_t... i>(std::index_sequence<i...>) { function(range, args[i].as<Params>()...); }
  (std::index_sequence_for<Params...>{});
}
}  // namespace detail

/// Makes a `HostKernel` of `void function(const GroupRange&, the kernel's parameters...)`.
template <auto function>
void host_kernel(const GroupRange& range, std::span<const Arg> args) {
  detail::call_with(function, range, args);
}

/// One kernel, for every backend that has a form of it.
struct KernelSource {
  std::string name;           ///< The entry point.
  std::string text{};         ///< Valid CUDA C++ and OpenCL C under `kiln/prelude.h`.
  HostKernel host = nullptr;  ///< What the CPU backend runs.
  std::string cuda{};         ///< Native text, which that backend takes instead.
  std::string opencl{};
};

using Defines = std::map<std::string, std::string>;

/// A kernel with the macros that it is to be compiled with.
struct Program {
  KernelSource source;
  Defines defines{};
};

/// A kernel that a queue compiled, and that runs on that queue.
class Kernel {
 public:
  virtual ~Kernel() = default;
  [[nodiscard]] virtual std::size_t max_group_size() const = 0;
  /// Names the shared buffers that later launches reach through pointers in memory.
  virtual void reach(std::span<const std::unique_ptr<Buffer>> /*buffers*/) {}
  virtual void launch(Grid grid, std::span<const Arg> args) = 0;
  void operator()(Grid grid, std::initializer_list<Arg> args) { launch(grid, args); }
};

}  // namespace kiln
