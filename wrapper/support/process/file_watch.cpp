#include "support/process/file_watch.hpp"

#include "support/paths.hpp"
#include "support/process/signals.hpp"

#include <llvm/ADT/StringExtras.h>

#include <cerrno>
#include <climits>
#include <cstddef>

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace flagman {
namespace {

using Kind = PathUse::Kind;

struct PathCall {
  uint32_t number = 0;
  Kind kind = Kind::look_up;
  size_t path = 0;        // which argument that is
  bool is_at = false;     // the argument before it is the directory that it starts from
  bool has_flags = false; // the argument after it has those of open()
};

// These came with Linux 5.6 and 5.8, and have one number on every processor.
constexpr uint32_t k_openat2 = 437;
constexpr uint32_t k_faccessat2 = 439;

constexpr auto k_path_calls = std::to_array<PathCall>({
    {SYS_openat, Kind::read, 1, true, true},
    {k_openat2, Kind::read, 1, true},
    {SYS_newfstatat, Kind::look_up, 1, true},
    {SYS_statx, Kind::look_up, 1, true},
    {SYS_faccessat, Kind::look_up, 1, true},
    {k_faccessat2, Kind::look_up, 1, true},
    {SYS_readlinkat, Kind::look_up, 1, true},
    {SYS_chdir, Kind::look_up, 0},
    {SYS_execve, Kind::run, 0},
    {SYS_execveat, Kind::run, 1, true},
    {SYS_mkdirat, Kind::write, 1, true},
    {SYS_symlinkat, Kind::write, 2, true},
    {SYS_linkat, Kind::write, 3, true},
    {SYS_renameat2, Kind::write, 3, true},
#ifdef SYS_renameat
    {SYS_renameat, Kind::write, 3, true},
#endif
#ifdef SYS_open // 64-bit Arm has only those above
    {SYS_open, Kind::read, 0, false, true},
    {SYS_stat, Kind::look_up, 0},
    {SYS_lstat, Kind::look_up, 0},
    {SYS_access, Kind::look_up, 0},
    {SYS_readlink, Kind::look_up, 0},
    {SYS_creat, Kind::write, 0},
    {SYS_mkdir, Kind::write, 0},
    {SYS_symlink, Kind::write, 1},
    {SYS_link, Kind::write, 1},
    {SYS_rename, Kind::write, 1},
#endif
});

// A stop tells the call's place in the table. A 32-bit program numbers its calls otherwise, and
// gets the place after the last.
bool stop_at_path_calls() {
  std::vector<sock_filter> steps;
  const auto stop_with = [&](size_t place) {
    steps.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE | static_cast<uint32_t>(place)));
  };
  steps.push_back(BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)));
  steps.push_back(BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, __AUDIT_ARCH_64BIT, 1, 0));
  stop_with(k_path_calls.size());
  steps.push_back(BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)));
  for (size_t place = 0; place < k_path_calls.size(); ++place) {
    steps.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, k_path_calls[place].number, 0, 1));
    stop_with(place);
  }
  steps.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  const sock_fprog filter = {static_cast<uint16_t>(steps.size()), steps.data()};
  // Without the flag, kernels before 5.16 slow a filtered process down, as if it were a sandbox.
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &filter) ==
             0;
}

// The line reads "NUMBER ARGUMENT...", on every processor.
Result<std::array<uint64_t, 6>> arguments_of(const std::string& process) {
  const Words words = split(TRY(read_file(process + "/syscall")), " ");
  std::array<uint64_t, 6> arguments{};
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (i + 1 >= words.size() || !llvm::to_integer(words[i + 1], arguments[i])) {
      return fail("cannot read {}/syscall", process);
    }
  }
  return arguments;
}

// Empty at a bad address, where the call will fail too.
Result<std::string> text_at(const std::string& process, uint64_t address) {
  const File memory = TRY(File::open(process + "/mem", File::Mode::read));
  std::array<char, PATH_MAX + 1> text{};
  const ssize_t size =
      pread(memory.descriptor(), text.data(), PATH_MAX, static_cast<off_t>(address));
  return std::string(size > 0 ? text.data() : "");
}

Kind kind_of_open(uint64_t flags) {
  if ((flags & O_APPEND) != 0) {
    return Kind::append;
  }
  if ((flags & (O_WRONLY | O_CREAT | O_TRUNC)) != 0) {
    return Kind::write;
  }
  return (flags & O_PATH) != 0 ? Kind::look_up : Kind::read;
}

// The call at which that process has stopped. Its path is empty if it names a descriptor.
Result<PathUse> use_by(int id) {
  unsigned long place = 0;
  if (ptrace(PTRACE_GETEVENTMSG, id, nullptr, &place) != 0 || place >= k_path_calls.size()) {
    return fail("cannot follow a 32-bit program");
  }
  const PathCall& call = k_path_calls[place];
  const std::string process = formatted("/proc/{}", id);
  const auto arguments = TRY(arguments_of(process));
  static const auto k_own_executable = link_target("/proc/self/exe");
  PathUse use = {.kind = call.has_flags ? kind_of_open(arguments[call.path + 1]) : call.kind,
                 .path = TRY(text_at(process, arguments[call.path])),
                 .is_flagmans = link_target(process + "/exe") == k_own_executable};
  if (!use.path.empty() && !use.path.starts_with('/')) {
    const int start = call.is_at ? static_cast<int>(arguments[call.path - 1]) : AT_FDCWD;
    const std::string link = start == AT_FDCWD ? "/cwd" : formatted("/fd/{}", start);
    use.path = join_path(link_target(process + link).value_or(process), use.path);
  }
  return use;
}

// Lets the process go on as it would have without a watcher.
void resume(int id, int status) {
  const int event = status >> 16;
  const long signal = WSTOPSIG(status);
  if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
    ptrace(PTRACE_LISTEN, id, nullptr, nullptr); // it has been suspended
  } else {
    ptrace(PTRACE_CONT, id, nullptr, event == 0 ? signal : 0);
  }
}

Status follow(int worker, const std::function<void(const PathUse&)>& on_use) {
  std::string gap;
  int status = 0;
  while (true) {
    const int id = TEMP_FAILURE_RETRY(waitpid(-1, &status, __WALL));
    if (id < 0 || (id == worker && !WIFSTOPPED(status))) {
      break;
    }
    if (!WIFSTOPPED(status)) {
      continue;
    }
    if (status >> 16 == PTRACE_EVENT_SECCOMP) {
      Result<PathUse> use = use_by(id);
      if (!use) {
        std::string reason = take_failure(use.takeError()).message;
        // One that has been killed meanwhile never makes its call, and is stopped no more.
        if (ptrace(PTRACE_CONT, id, nullptr, nullptr) == 0) {
          gap = std::move(reason);
        }
        continue;
      }
      if (!use->path.empty()) {
        on_use(*use);
      }
    }
    resume(id, status);
  }
  if (WIFEXITED(status) && WEXITSTATUS(status) != 0) {
    errno = WEXITSTATUS(status);
    return fail_errno("use", "seccomp");
  }
  return gap.empty() ? success() : fail("{}", gap);
}

} // namespace

Status watch_paths(const std::function<void()>& work,
                   const std::function<void(const PathUse&)>& on_use) {
  const HeldSignals signals;
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    return fail_errno("open", "a pipe");
  }
  const File reader(ends[0]);
  File writer(ends[1]);
  const int worker = fork();
  if (worker == 0) {
    writer = File();
    // Until the watcher has taken hold, every filtered call would fail.
    if (char go = 0; read(reader.descriptor(), &go, 1) != 1 || !stop_at_path_calls()) {
      _exit(errno);
    }
    signals.restore_in_child();
    work();
    _exit(0);
  }
  constexpr long k_options = PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                             PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL;
  if (worker < 0 || ptrace(PTRACE_SEIZE, worker, nullptr, k_options) != 0) {
    return fail_errno("use", "ptrace");
  }
  TRY_STATUS(writer.write("!"));
  return follow(worker, on_use);
}

} // namespace flagman
