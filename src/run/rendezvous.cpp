#include "run/rendezvous.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "run/signals.hpp"
#include "system/clock.hpp"
#include "system/text.hpp"

namespace kiln {
namespace {

constexpr double seconds_to_join = 2;
// A rank lists its devices between joining and speaking.
constexpr double seconds_to_speak = 70;

Descriptor new_socket() { return Descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)); }

// The abstract namespace has no permissions.
bool is_same_user(const Descriptor& peer) {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  return getsockopt(peer.number(), SOL_SOCKET, SO_PEERCRED, &credentials, &size) == 0 &&
         credentials.uid == geteuid();
}

std::optional<std::string> hear(Channel& peer, double deadline) {
  while (now() < deadline && !peer.closed() && caught_signal() == 0) {
    if (auto line = peer.receive(0.1)) return line;
  }
  return std::nullopt;
}

}  // namespace

Rendezvous::Rendezvous(const Launch& launch) : m_launch(launch) {
  if (launch.local_ranks == 1) return;
  sockaddr_un place{AF_UNIX, {}};
  fmt::format_to_n(place.sun_path + 1, sizeof place.sun_path - 1, "kiln {} {} {} {}", geteuid(),
                   launch.local_ranks, launch.job, launch.step);
  const auto* address = reinterpret_cast<const sockaddr*>(&place);
  const double deadline = now() + seconds_to_join;
  if (launch.local_rank != 0) {
    for (; m_peers.empty() && now() < deadline; sleep_seconds(0.005)) {
      Descriptor hub = new_socket();
      if (connect(hub.number(), address, sizeof place) == 0 && is_same_user(hub))
        m_peers.emplace_back(std::move(hub));
    }
    return;
  }
  const Descriptor door = new_socket();
  if (bind(door.number(), address, sizeof place) != 0 || listen(door.number(), SOMAXCONN) != 0)
    return;
  while (m_peers.size() + 1 < launch.local_ranks && readable(door.number(), deadline - now())) {
    Descriptor peer(accept4(door.number(), nullptr, nullptr, SOCK_CLOEXEC));
    if (is_same_user(peer)) m_peers.emplace_back(std::move(peer));
  }
  if (m_peers.size() + 1 < launch.local_ranks) m_peers.clear();
}

std::optional<std::vector<std::string>> Rendezvous::exchange(const std::string& line) {
  if (m_launch.local_ranks == 1) return std::vector{line};
  auto peers = std::move(m_peers);
  if (peers.empty()) return std::nullopt;
  const double deadline = now() + seconds_to_speak;
  if (m_launch.local_rank != 0) {
    peers[0].send(fmt::format("{}\t{}\n", m_launch.local_rank, line));
    const auto answer = hear(peers[0], deadline);
    if (!answer) return std::nullopt;
    auto lines = split(*answer, '\t');
    return lines.size() == m_launch.local_ranks ? std::optional(lines) : std::nullopt;
  }
  std::vector<std::string> lines(m_launch.local_ranks);
  lines[0] = line;
  for (Channel& peer : peers) {
    const auto parts = split(hear(peer, deadline).value_or(""), '\t');
    const auto rank = parse_number<unsigned>(parts[0]);
    if (parts.size() != 2 || !rank || *rank >= lines.size()) return std::nullopt;
    lines[*rank] = parts[1];
  }
  const std::string answer = fmt::format("{}\n", fmt::join(lines, "\t"));
  for (Channel& peer : peers) peer.send(answer);
  return lines;
}

}  // namespace kiln
