#include "run/process.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "device/module.hpp"
#include "kiln/error.hpp"
#include "run/worker.hpp"
#include "system/clock.hpp"
#include "system/files.hpp"
#include "system/text.hpp"

namespace kiln {

namespace {

std::string backend_of(const Order& job) {
  return std::visit(Overloaded{[](const ListJob& list) { return list.backend; },
                               [](const BurnJob& burn) { return burn.device.backend; },
                               [](const BenchJob& bench) { return bench.device.backend; },
                               [](const auto&) { return std::string(); }},
                    job);
}

// A module may need newer libraries than the system's, which have to be found before the program
// starts.
std::vector<std::string> environment_for(const Order& job) {
  const auto libraries = module_folder() / (backend_of(job) + "-libraries");
  const bool has_own = std::filesystem::exists(libraries);
  std::vector<std::string> all;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!has_own || !std::string_view(*entry).starts_with("LD_LIBRARY_PATH="))
      all.emplace_back(*entry);
  }
  if (has_own) {
    const auto usual = environment("LD_LIBRARY_PATH");
    all.push_back("LD_LIBRARY_PATH=" + libraries.string() + (usual ? ":" + *usual : ""));
  }
  return all;
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

WorkerProcess::WorkerProcess(const Order& job) {
  const auto refuse = [](int error) {
    throw Untestable(fmt::format("cannot start a worker: {}", std::strerror(error)));
  };
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) refuse(errno);
  m_channel = Channel(Descriptor(ends[0]));
  const Descriptor theirs(ends[1]);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, theirs.number(), worker_descriptor);
  // What a driver prints must not land among the results.
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  // Terminals and launchers signal every process. Only the supervisor is to act on it.
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&blocked, signal);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  // For a debugger, a profiler or an emulator, none of which follows into a worker by itself.
  std::vector<std::string> words = split(environment("KILN_WORKER_PREFIX").value_or(""), ' ');
  std::erase(words, "");
  words.insert(words.end(),
               {std::filesystem::read_symlink("/proc/self/exe"), std::string(worker_argument)});
  std::vector<std::string> settings = environment_for(job);
  const int error = posix_spawnp(&m_pid, words[0].c_str(), &actions, &attributes,
                                 pointers_to(words).data(), pointers_to(settings).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) refuse(error);
  m_channel.send(to_message(job));
}

WorkerProcess::~WorkerProcess() { kill(); }

void WorkerProcess::kill() {
  if (wait(0)) return;
  ::kill(m_pid, SIGKILL);
  wait(0.05);
}

std::optional<int> WorkerProcess::wait(double seconds) {
  for (const double deadline = now() + seconds; !m_status; sleep_seconds(0.001)) {
    int status = 0;
    if (waitpid(m_pid, &status, WNOHANG) == m_pid) m_status = status;
    if (m_status || now() >= deadline) break;
  }
  return m_status;
}

}  // namespace kiln
