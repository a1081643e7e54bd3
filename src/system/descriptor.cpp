#include "system/descriptor.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>

#include "system/clock.hpp"

namespace kiln {

Descriptor::~Descriptor() {
  if (m_number >= 0) close(m_number);
}

int write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      // Launchers hand down descriptors that do not block.
      pollfd waiting{descriptor, POLLOUT, 0};
      poll(&waiting, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

bool readable(int descriptor, double seconds) {
  pollfd waiting{descriptor, POLLIN, 0};
  return poll(&waiting, 1, static_cast<int>(std::ceil(std::max(seconds, 0.0) * 1000))) > 0;
}

bool Channel::send(std::string_view line) { return write_all(descriptor(), line) == 0; }

std::optional<std::string> Channel::receive(double seconds) {
  const double deadline = now() + seconds;
  std::size_t end = 0;
  while ((end = m_received.find('\n')) == std::string::npos) {
    if (m_closed || !readable(descriptor(), deadline - now())) return std::nullopt;
    std::array<char, 16384> chunk;
    const ssize_t count = read(descriptor(), chunk.data(), chunk.size());
    if (count > 0) m_received.append(chunk.data(), static_cast<std::size_t>(count));
    m_closed = count == 0 || (count < 0 && errno != EINTR);
  }
  std::string line = m_received.substr(0, end);
  m_received.erase(0, end + 1);
  return line;
}

}  // namespace kiln
