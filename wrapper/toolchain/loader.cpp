#include "toolchain/loader.hpp"

#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/system.hpp"
#include "toolchain/elf.hpp"

#include <deque>
#include <set>

namespace flagman {
namespace {

// A file that has been found, and whose own dependencies are yet to be.
struct Loaded {
  std::string path;
  ElfFile elf;
  Words rpath; // its own, and those of the files that led to it
};

// An empty entry means the working directory.
Words directories_in(std::string_view list, const std::string& owner) {
  llvm::SmallVector<llvm::StringRef> entries;
  llvm::StringRef(list).split(entries, ':', -1, !list.empty());
  Words directories;
  for (const llvm::StringRef entry : entries) {
    const std::string plain =
        replace_all(replace_all(entry, "${ORIGIN}", "$ORIGIN"), "${LIB}", "$LIB");
    for (const std::string& lib : split(contains(plain, "$LIB") ? "lib64 lib" : "lib", " ")) {
      directories.push_back(replace_all(replace_all(plain, "$LIB", lib), "$ORIGIN",
                                        contains(owner, "/") ? parent_path(owner) : "."));
    }
  }
  return directories;
}

class Loader {
public:
  Loader(const std::string& program, ElfFile elf)
      : m_machine(elf.machine),
        m_library_path(directories_in(replace_all(variable("LD_LIBRARY_PATH"), ";", ":"), program)),
        m_cached(split(optional_of(read_file("/etc/ld.so.cache")).value_or(""),
                       std::string_view("\0", 1))) {
    // Every format of the cache ends in a table of strings, and the paths in it are all that is
    // needed.
    std::erase_if(m_cached, [](const std::string& text) { return !text.starts_with('/'); });
    enqueue(program, std::move(elf), {});
  }

  std::vector<LoadedLibrary> load_all() && {
    for (const std::string& name : split(variable("LD_PRELOAD"), ": ")) {
      // A preloaded library that is missing is only warned about.
      if (load(name, m_queue.front(), "LD_PRELOAD") && m_result.back().path.empty()) {
        m_seen.erase(name);
        m_result.pop_back();
      }
    }
    for (; !m_queue.empty(); m_queue.pop_front()) {
      for (const std::string& name : m_queue.front().elf.needed) {
        load(name, m_queue.front(), m_queue.front().path);
      }
    }
    return std::move(m_result);
  }

private:
  void enqueue(const std::string& path, ElfFile elf, const Words& inherited) {
    Words rpath = directories_in(elf.runpath.empty() ? elf.rpath : "", path);
    append(rpath, inherited);
    m_queue.push_back({path, std::move(elf), std::move(rpath)});
  }

  Words candidates(const std::string& name, const Loaded& parent) const {
    if (contains(name, "/")) {
      return directories_in(name, parent.path);
    }
    Words paths = parent.elf.runpath.empty() ? parent.rpath : Words{};
    append(paths, m_library_path);
    append(paths, directories_in(parent.elf.runpath, parent.path));
    for (const std::string& cached : m_cached) {
      if (file_name(cached) == name) {
        paths.emplace_back(parent_path(cached));
      }
    }
    append(paths, Words{"/lib64", "/usr/lib64", "/lib", "/usr/lib"});
    for (std::string& path : paths) {
      path = join_path(path.empty() ? "." : path, name);
    }
    return paths;
  }

  // False when it is loaded already.
  bool load(const std::string& name, const Loaded& parent, const std::string& needed_by) {
    if (!m_seen.insert(name).second) {
      return false;
    }
    LoadedLibrary& library =
        m_result.emplace_back(LoadedLibrary{std::string(file_name(name)), "", needed_by});
    for (const std::string& path : candidates(name, parent)) {
      std::optional<ElfFile> elf =
          is_regular_file(path) ? optional_of(ElfFile::read(path)) : std::nullopt;
      if (elf && elf->machine == m_machine) {
        library.path = path;
        enqueue(path, std::move(*elf), parent.rpath);
        break;
      }
    }
    return true;
  }

  unsigned m_machine;
  Words m_library_path;
  Words m_cached;
  std::deque<Loaded> m_queue;
  std::set<std::string> m_seen;
  std::vector<LoadedLibrary> m_result;
};

} // namespace

Result<std::vector<LoadedLibrary>> libraries_loaded_by(const std::string& program) {
  return Loader(real_path(program), TRY(ElfFile::read(program))).load_all();
}

} // namespace flagman
