#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace kiln {

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : m_number(number) {}
  Descriptor(Descriptor&& other) noexcept : m_number(std::exchange(other.m_number, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(m_number, other.m_number);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int number() const { return m_number; }
  explicit operator bool() const { return m_number >= 0; }

 private:
  int m_number;
};

/// Returns 0, or the `errno` that stopped it.
int write_all(int descriptor, std::string_view text);

/// Whether there is something to read, or an end, within the time.
bool readable(int descriptor, double seconds);

/// Lines of text over a socket.
class Channel {
 public:
  explicit Channel(Descriptor socket) : m_socket(std::move(socket)) {}

  /// `line` has its newline. Returns whether it was sent.
  bool send(std::string_view line);
  /// The next line, if all of it comes within the time.
  std::optional<std::string> receive(double seconds);

  [[nodiscard]] bool closed() const { return m_closed; }
  [[nodiscard]] int descriptor() const { return m_socket.number(); }

 private:
  Descriptor m_socket;
  std::string m_received;
  bool m_closed = false;
};

}  // namespace kiln
