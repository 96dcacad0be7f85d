#include "support/process_tree.hpp"

#include "support/files.hpp"

#include <algorithm>
#include <csignal>
#include <map>

#include <unistd.h>

namespace flagman {
namespace {

struct ProcessEntry {
  std::string name;
  int parent = 0;
  bool ended = false;
};

std::string read_about(int id, std::string_view topic) {
  return optional_of(read_file(formatted("/proc/{}/{}", id, topic))).value_or("");
}

Words read_list_about(int id, std::string_view topic) {
  return split(read_about(id, topic), std::string_view("\0", 1));
}

// The line reads "ID (NAME) STATE PARENT ...", and NAME may hold anything.
std::optional<ProcessEntry> entry_of(int id) {
  const std::string line = read_about(id, "stat");
  const auto [head, tail] = llvm::StringRef(line).rsplit(") ");
  const auto [state, rest] = tail.split(' ');
  ProcessEntry entry = {.name = head.split('(').second.str(), .ended = state == "Z"};
  if (rest.split(' ').first.getAsInteger(10, entry.parent)) {
    return std::nullopt;
  }
  return entry;
}

} // namespace

Words Ancestor::command() const {
  return read_list_about(id, "cmdline");
}

std::string Ancestor::variable(std::string_view wanted) const {
  for (const std::string& setting : read_list_about(id, "environ")) {
    if (const auto [key, value] = llvm::StringRef(setting).split('='); key.str() == wanted) {
      return value.str();
    }
  }
  return "";
}

std::vector<Ancestor> ancestors(size_t limit) {
  std::vector<Ancestor> found;
  for (int id = getppid(); id > 0 && found.size() < limit;) {
    const std::optional<ProcessEntry> entry = entry_of(id);
    if (!entry) {
      break;
    }
    found.push_back({id, entry->name});
    id = entry->parent;
  }
  return found;
}

std::vector<int> descendants() {
  std::multimap<int, int> children;
  for (const std::string& name : list_directory("/proc")) {
    int id = 0;
    if (!llvm::StringRef(name).getAsInteger(10, id)) {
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

std::vector<int> signal_descendants(int signal) {
  std::vector<int> tree = descendants();
  // All are held meanwhile, or g++ could remove a temporary file that cc1plus then writes again.
  for (const int step : {SIGSTOP, signal, SIGCONT}) {
    std::ranges::for_each(tree, [&](int id) { kill(id, step); });
  }
  return tree;
}

} // namespace flagman
