#include "support/system.hpp"

#include "support/files.hpp"
#include "support/paths.hpp"

#include <array>
#include <climits>
#include <cstdlib>
#include <ctime>

#include <sys/utsname.h>
#include <unistd.h>

namespace flagman {

std::optional<std::string_view> value_in(const Variables& variables, std::string_view name) {
  const auto found = variables.find(name);
  return found != variables.end() ? std::optional<std::string_view>(found->second) : std::nullopt;
}

std::optional<std::string_view> find_variable(std::string_view name) {
  const char* value = std::getenv(std::string(name).c_str());
  return value != nullptr ? std::optional<std::string_view>(value) : std::nullopt;
}

std::string variable(std::string_view name) {
  return std::string(find_variable(name).value_or(""));
}

std::optional<uint64_t> count_in_variable(std::string_view name) {
  llvm::StringRef text = trim(find_variable(name).value_or(""));
  uint64_t count = 0;
  return text.consumeInteger(10, count) || count == 0 ? std::nullopt : std::optional(count);
}

bool variable_is_on(std::string_view name) {
  const std::string value = lower(variable(name));
  return !value.empty() && !listed("0 false no off", value);
}

Result<std::string> working_directory() {
  std::array<char, PATH_MAX> path{};
  if (getcwd(path.data(), path.size()) == nullptr) {
    return fail_errno("find", "the working directory");
  }
  return path.data();
}

std::string host_name() {
  if (std::string chosen = variable("FLAGMAN_HOST"); !chosen.empty()) {
    return chosen;
  }
  utsname system{};
  uname(&system);
  return system.nodename;
}

int process_id() {
  return getpid();
}

unsigned user_id() {
  return geteuid();
}

double now() {
  timespec time{};
  clock_gettime(CLOCK_REALTIME, &time);
  return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_nsec) / 1e9);
}

std::string today() {
  const time_t seconds = time(nullptr);
  tm date{};
  gmtime_r(&seconds, &date);
  return formatted("{:04}-{:02}-{:02}", date.tm_year + 1900, date.tm_mon + 1, date.tm_mday);
}

std::string local_time(double seconds) {
  constexpr double latest = 253402214400; // the end of the year 9999
  const auto whole = static_cast<time_t>(std::clamp(seconds, 0.0, latest));
  tm date{};
  localtime_r(&whole, &date);
  return formatted("{:04}-{:02}-{:02} {:02}:{:02}", date.tm_year + 1900, date.tm_mon + 1,
                   date.tm_mday, date.tm_hour, date.tm_min);
}

const std::string& own_executable() {
  static const std::string path = link_target("/proc/self/exe").value_or("");
  return path;
}

std::string install_prefix() {
  return std::string(parent_path(parent_path(own_executable())));
}

bool is_own_executable(const std::string& path) {
  static const std::optional<FileStatus> own = file_status(own_executable());
  const std::optional<FileStatus> other = file_status(path);
  return own && other && own->same_file(*other);
}

std::string user_directory(std::string_view xdg_variable, std::string_view fallback) {
  if (const std::string chosen = variable(xdg_variable); chosen.starts_with('/')) {
    return join_path(chosen, "flagman");
  }
  const std::string home = variable("HOME");
  return home.empty() ? "" : formatted("{}/{}/flagman", home, fallback);
}

std::optional<std::string> find_program(std::string_view name, std::string_view search_path,
                                        bool skip_own) {
  if (contains(name, "/")) {
    return file_status(std::string(name)) ? std::optional(std::string(name)) : std::nullopt;
  }
  llvm::SmallVector<llvm::StringRef, 32> directories;
  llvm::StringRef(search_path).split(directories, ':');
  for (const llvm::StringRef directory : directories) {
    std::string candidate = join_path(directory.empty() ? "." : directory, name);
    const FileStatus status = file_status(candidate).value_or(FileStatus{});
    // Another installation's links are passed over too, or the two would call each other.
    if (status.type == FileStatus::Type::regular && status.executable &&
        !(skip_own && (is_own_executable(candidate) || contains(candidate, "/.flagman/bin/")))) {
      return candidate;
    }
  }
  return std::nullopt;
}

} // namespace flagman
