#include "support/process/process_tree.hpp"

#include "support/files.hpp"
#include "support/system.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <csignal>
#include <map>

#include <poll.h>
#include <unistd.h>

namespace flagman {
namespace {

// How long a stopped compiler may take to remove its own temporary files.
constexpr double k_grace_seconds = 2;

struct ProcessEntry {
  std::string name;
  int parent = 0;
  bool ended = false;
  bool suspended = false;
  std::string started;
};

std::string read_about(int id, std::string_view topic) {
  return read_file_or_empty(formatted("/proc/{}/{}", id, topic));
}

Words read_list_about(int id, std::string_view topic) {
  return split(read_about(id, topic), std::string_view("\0", 1));
}

// The line reads "ID (NAME) STATE PARENT ...", and NAME may hold anything. The time of its
// start is the 18th field after PARENT.
std::optional<ProcessEntry> entry_of(int id) {
  const std::string line = read_about(id, "stat");
  const auto [head, tail] = llvm::StringRef(line).rsplit(") ");
  llvm::SmallVector<llvm::StringRef, 21> fields;
  tail.split(fields, ' ', 20);
  fields.resize(20);
  ProcessEntry entry = {.name = head.split('(').second.str(),
                        .ended = fields[0] == "Z",
                        .suspended = fields[0] == "T",
                        .started = fields[19].str()};
  return llvm::to_integer(fields[1], entry.parent, 10) ? std::optional(entry) : std::nullopt;
}

// The live processes below this one, each parent before its children.
std::vector<int> descendants(std::span<const int> spared) {
  std::multimap<int, int> children;
  for (const std::string& name : list_directory("/proc")) {
    int id = 0;
    if (llvm::to_integer(name, id, 10) && !has(spared, id)) {
      if (const std::optional<ProcessEntry> entry = entry_of(id); entry && !entry->ended) {
        children.emplace(entry->parent, id);
      }
    }
  }
  std::vector<int> tree = {getpid()};
  for (size_t i = 0; i < tree.size(); ++i) {
    for (auto [child, end] = children.equal_range(tree[i]); child != end; ++child) {
      tree.push_back(child->second);
    }
  }
  return {tree.begin() + 1, tree.end()};
}

// All are held meanwhile, or g++ could remove a temporary file that cc1plus then writes again.
void signal_together(std::span<const int> ids, int signal) {
  for (const int step : {SIGSTOP, signal, SIGCONT}) {
    std::ranges::for_each(ids, [&](int id) { kill(id, step); });
  }
}

// An srun that is killed before its step has started leaves that step's core booked for good. It
// holds the first signal until then, and acts on it however late the controller answers.
void kill_outright(std::vector<int> ids) {
  std::erase_if(ids, [](int id) { return entry_of(id).value_or(ProcessEntry{}).name == "srun"; });
  signal_together(ids, SIGKILL);
}

template <typename Number>
std::vector<Number> numbers_in(std::string_view text) {
  std::vector<Number> numbers;
  for (const std::string& word : split(text, " \n")) {
    if (Number number = 0; llvm::to_integer(word, number, 10)) {
      numbers.push_back(number);
    }
  }
  return numbers;
}

// Far cheaper than a search of /proc on a busy login node, but it may miss a child while another
// ends. That will do for a sample. nvcc --threads starts its children from several threads.
std::vector<int> children_of(int id) {
  std::vector<int> children;
  for (const std::string& thread : list_directory(formatted("/proc/{}/task", id))) {
    append(children, numbers_in<int>(read_about(id, formatted("task/{}/children", thread))));
  }
  return children;
}

} // namespace

Words Ancestor::command() const {
  return read_list_about(id, "cmdline");
}

Words Ancestor::environment() const {
  return read_list_about(id, "environ");
}

std::string Ancestor::directory() const {
  return link_target(formatted("/proc/{}/cwd", id)).value_or("");
}

size_t Ancestor::child_count() const {
  return children_of(id).size();
}

bool is_suspended(int id) {
  return entry_of(id).value_or(ProcessEntry{}).suspended;
}

// Several parts of a launch ask, and each look at /proc costs more than what they do with it.
std::vector<Ancestor> ancestors(size_t limit) {
  static std::vector<Ancestor> known;
  static int next = getppid();
  while (next > 0 && known.size() < limit) {
    const std::optional<ProcessEntry> entry = entry_of(next);
    if (entry && entry->name != k_keeper_name) {
      known.push_back({next, entry->name, entry->started});
    }
    next = entry ? entry->parent : 0;
  }
  return {known.begin(), known.begin() + static_cast<ptrdiff_t>(std::min(limit, known.size()))};
}

std::vector<int> end_descendants(int signal, std::span<const int> spared,
                                 const std::function<void()>& while_waiting) {
  const double deadline = now() + k_grace_seconds;
  std::vector<int> stopped;
  for (std::vector<int> alive = descendants(spared); !alive.empty(); alive = descendants(spared)) {
    if (now() > deadline + k_grace_seconds) {
      break;
    }
    if (now() > deadline) {
      kill_outright(alive);
    }
    // A process may have been started just after the others were listed.
    std::erase_if(alive, [&](int id) { return has(stopped, id); });
    signal_together(alive, signal);
    append(stopped, alive);
    poll(nullptr, 0, 10);
    if (while_waiting) {
      while_waiting();
    }
  }
  return stopped;
}

uint64_t memory_of_descendants() {
  uint64_t own_pages = 0;
  uint64_t shared_pages = 0; // the processes of one compiler map much the same files
  std::vector<int> tree = children_of(getpid());
  for (size_t i = 0; i < tree.size(); ++i) {
    // The line reads "SIZE RESIDENT SHARED ...", in pages.
    const std::vector<uint64_t> pages = numbers_in<uint64_t>(read_about(tree[i], "statm"));
    if (pages.size() >= 3) {
      own_pages += pages[1] - std::min(pages[1], pages[2]);
      shared_pages = std::max(shared_pages, pages[2]);
    }
    append(tree, children_of(tree[i]));
  }
  return (own_pages + shared_pages) * static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
}

} // namespace flagman
