// Lets a kernel's text compile as C++. `kiln_add_kernel` includes it.
#pragma once

#include <algorithm>
#include <cmath>
#include <tuple>

#include "kiln/kernel.hpp"
#include "kiln/prelude.h"

namespace kiln::detail {

struct WorkItem {
  Grid grid;
  u64 group = 0;
  u32 item = 0;
};
inline thread_local WorkItem work_item;

template <class... Params>
void run_items(void (*kernel)(Params...), const GroupRange& range, std::span<const Arg> args) {
  if (args.size() != sizeof...(Params)) throw std::invalid_argument("wrong number of arguments");
  [&]<std::size_t... i>(std::index_sequence<i...>) {
    const std::tuple<Params...> values{args[i].as<Params>()...};
    for (u64 group = range.first; group < range.last; ++group) {
      for (u32 item = 0; item < range.grid.group_size; ++item) {
        work_item = {range.grid, group, item};
        std::apply(kernel, values);
      }
    }
  }
  (std::index_sequence_for<Params...>{});
}

}  // namespace kiln::detail

namespace kiln {

/// Makes a `HostKernel` of a portable kernel, by calling it for each work-item.
template <auto kernel>
void item_kernel(const GroupRange& range, std::span<const Arg> args) {
  detail::run_items(kernel, range, args);
}

}  // namespace kiln

// One binary serves every node, so it holds a form for each instruction set. Sanitizers start too
// late for the choice between them.
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12 && \
    !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
#define KILN_KERNEL [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define KILN_KERNEL
#endif
#define KILN_GLOBAL
#define KILN_RESTRICT __restrict__
#define KILN_GROUP (::kiln::detail::work_item.group)
#define KILN_GROUPS (::kiln::u64{::kiln::detail::work_item.grid.groups})
#define KILN_ITEM (::kiln::detail::work_item.item)
#define KILN_ITEMS (static_cast<::kiln::u32>(::kiln::detail::work_item.grid.group_size))
