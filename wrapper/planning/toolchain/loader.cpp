#include "planning/toolchain/loader.hpp"

#include "planning/toolchain/elf.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/process/process.hpp"
#include "support/system.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Endian.h>

#include <algorithm>
#include <deque>
#include <set>

namespace flagman {
namespace {

// Directories that cannot exist, and by which the three answers are told apart.
constexpr std::string_view k_plain_probe = "/dev/null/plain";
constexpr std::string_view k_lib_probe = "/dev/null/lib/";
constexpr std::string_view k_platform_probe = "/dev/null/platform/";

// The directories of the first line like " search path=/a:/b\t\t(LD_LIBRARY_PATH)" with `label`.
Words searched_for(std::string_view trace, std::string_view label) {
  while (!trace.empty()) {
    const llvm::StringRef path = llvm::StringRef(take_line(trace)).split("search path=").second;
    if (std::string_view(path).ends_with(label)) {
      return split(std::string_view(path.split('\t').first), ":");
    }
  }
  return {};
}

// The layout of ld.so.cache since glibc 2.2. Before 2.32, an older table stands in front of it.
constexpr std::string_view k_cache_magic = "glibc-ld.so.cache1.1";
constexpr size_t k_cache_header_size = 48;
constexpr size_t k_cache_entry_size = 24;
constexpr size_t k_entry_name = 4;
constexpr size_t k_entry_path = 8;
constexpr size_t k_entry_capabilities = 16;

// The parts of the search that depend on how glibc was built, and on the processor. The defaults
// are for a machine whose loader cannot be asked.
struct LoaderSetup {
  // What is tried below each directory, in order: "/glibc-hwcaps/x86-64-v3", ..., and last "".
  Words subdirectories = {""};
  Words system_directories = {"/lib64", "/usr/lib64", "/lib", "/usr/lib"};
  std::string lib = "lib64"; // what $LIB stands for
  std::string platform;      // and $PLATFORM
};

// Has /bin/true look for a library that does not exist, and reads where the loader tried. The
// program in question is not used for this, since it may be a stranger's and name any loader.
LoaderSetup ask_loader() {
  const std::string probes =
      formatted("{}:{}$LIB:{}$PLATFORM", k_plain_probe, k_lib_probe, k_platform_probe);
  const std::string trace = ask({.path = "/bin/true",
                                 .words = {"true"},
                                 .environment = {{"LD_DEBUG", "libs"},
                                                 {"LD_DEBUG_OUTPUT", std::nullopt},
                                                 {"LD_AUDIT", std::nullopt},
                                                 {"LD_LIBRARY_PATH", probes},
                                                 {"LD_PRELOAD", "no-such-library.so"}}})
                                .value_or("");
  LoaderSetup setup;
  Words subdirectories;
  // Each directory comes after its subdirectories, so the last match is the bare one.
  for (const std::string& tried : searched_for(trace, "(LD_LIBRARY_PATH)")) {
    llvm::StringRef rest = tried;
    if (rest.consume_front(k_plain_probe)) {
      subdirectories.push_back(rest.str());
    } else if (rest.consume_front(k_lib_probe)) {
      setup.lib = rest;
    } else if (rest.consume_front(k_platform_probe)) {
      setup.platform = rest;
    }
  }
  const Words system = searched_for(trace, "(system search path)");
  if (subdirectories.empty() || system.empty()) {
    return setup;
  }
  setup.system_directories.clear();
  for (size_t end = subdirectories.size(); end <= system.size(); end += subdirectories.size()) {
    setup.system_directories.push_back(system[end - 1]);
  }
  setup.subdirectories = std::move(subdirectories);
  return setup;
}

// A file that has been found, and whose own dependencies are yet to be.
struct Loaded {
  std::string path;
  ElfFile elf;
  Words rpath; // its own, and those of the files that led to it
};

// Replaces $NAME and ${NAME}, but not the start of a longer name such as $LIBDIR.
std::string replace_token(std::string_view text, std::string_view name, std::string_view value) {
  const std::string token = formatted("${}", name);
  std::string result;
  for (size_t at = text.find(token); at != std::string_view::npos; at = text.find(token)) {
    result += text.substr(0, at);
    text.remove_prefix(at + token.size());
    const bool name_goes_on = !text.empty() && (llvm::isAlnum(text.front()) || text.front() == '_');
    result += name_goes_on ? token : value;
  }
  return replace_all(result.append(text), formatted("${{{}}}", name), value);
}

class Loader {
public:
  Loader(const std::string& program, ElfFile elf)
      : m_setup(ask_loader()), m_machine(elf.machine),
        m_library_path(directories_in(replace_all(variable("LD_LIBRARY_PATH"), ";", ":"), program)),
        m_cache(read_file_or_empty("/etc/ld.so.cache")) {
    enqueue(program, std::move(elf), {});
  }

  std::vector<LoadedLibrary> load_all() && {
    preload(variable("LD_PRELOAD"), "LD_PRELOAD");
    const std::string site_list = "/etc/ld.so.preload";
    for (const std::string& line : split(read_file_or_empty(site_list), "\n")) {
      preload(line.substr(0, line.find('#')), site_list);
    }
    for (; !m_queue.empty(); m_queue.pop_front()) {
      const Loaded& parent = m_queue.front();
      for (const std::string& needed : parent.elf.needed) {
        const std::string name = expand(needed, parent.path);
        if (!m_names.contains(name) && !load(name, parent, parent.path)) {
          m_names.insert(name);
          m_result.push_back({std::string(file_name(name)), "", parent.path});
        }
      }
    }
    return std::move(m_result);
  }

private:
  // `owner` is the file in which the text stands.
  std::string expand(std::string_view text, const std::string& owner) const {
    const std::string_view origin = contains(owner, "/") ? parent_path(owner) : ".";
    std::string result = replace_token(text, "LIB", m_setup.lib);
    result = replace_token(result, "PLATFORM", m_setup.platform);
    return replace_token(result, "ORIGIN", origin);
  }

  // An empty entry means the working directory.
  Words directories_in(std::string_view list, const std::string& owner) const {
    llvm::SmallVector<llvm::StringRef> entries;
    llvm::StringRef(list).split(entries, ':', -1, !list.empty());
    Words directories;
    for (const llvm::StringRef entry : entries) {
      directories.push_back(entry.empty() ? "." : expand(entry, owner));
    }
    return directories;
  }

  void enqueue(const std::string& path, ElfFile elf, const Words& inherited) {
    Words rpath;
    if (elf.runpath.empty()) {
      rpath = directories_in(elf.rpath, path);
    }
    append(rpath, inherited);
    m_queue.push_back({path, std::move(elf), std::move(rpath)});
  }

  // Most subdirectories do not exist. Asking once spares a shared file system thousands of calls.
  void add_candidates(Words& paths, const Words& directories, const std::string& name) {
    for (const std::string& directory : directories) {
      const auto [places, is_new] = m_places.try_emplace(directory);
      if (is_new) {
        for (const std::string& subdirectory : m_setup.subdirectories) {
          if (is_directory(directory + subdirectory)) {
            places->second.push_back(directory + subdirectory);
          }
        }
      }
      for (const std::string& place : places->second) {
        paths.push_back(join_path(place, name));
      }
    }
  }

  // In the order of ld.so(8).
  Words candidates(const std::string& name, const Loaded& parent) {
    if (contains(name, "/")) {
      return {name};
    }
    Words paths;
    if (parent.elf.runpath.empty()) {
      add_candidates(paths, parent.rpath, name);
    }
    add_candidates(paths, m_library_path, name);
    add_candidates(paths, directories_in(parent.elf.runpath, parent.path), name);
    for (const std::string& cached : cached_paths(m_cache, name, m_setup.subdirectories)) {
      const auto holds_it = [&](const std::string& place) { return lies_in(place, cached); };
      if (!parent.elf.skips_system_directories ||
          std::ranges::none_of(m_setup.system_directories, holds_it)) {
        paths.push_back(cached);
      }
    }
    if (!parent.elf.skips_system_directories) {
      add_candidates(paths, m_setup.system_directories, name);
    }
    return paths;
  }

  // A preloaded library that is missing is only warned about.
  void preload(std::string_view list, const std::string& listed_in) {
    const Loaded& program = m_queue.front();
    for (const std::string& entry : split(list, ": \t")) {
      const std::string name = expand(entry, program.path);
      if (!m_names.contains(name)) {
        load(name, program, listed_in);
      }
    }
  }

  // False when it is not found. A file for another kind of processor is passed over.
  bool load(const std::string& name, const Loaded& parent, const std::string& needed_by) {
    for (const std::string& path : candidates(name, parent)) {
      if (!is_regular_file(path)) {
        continue;
      }
      std::optional<ElfFile> elf = optional_of(ElfFile::read(path));
      if (!elf || elf->machine != m_machine) {
        continue;
      }
      m_names.insert(name);
      m_result.push_back({std::string(file_name(name)), path, needed_by});
      // From now on it also answers to its soname, whatever its file is called.
      const std::string& soname = elf->soname;
      if (!soname.empty() && m_names.insert(soname).second && soname != file_name(name)) {
        m_result.push_back({soname, path, needed_by});
      }
      enqueue(path, std::move(*elf), parent.rpath);
      return true;
    }
    return false;
  }

  LoaderSetup m_setup;
  unsigned m_machine;
  Words m_library_path;
  std::string m_cache;
  std::map<std::string, Words> m_places; // each directory's subdirectories that exist, and itself
  std::deque<Loaded> m_queue;
  std::set<std::string> m_names; // that need no further search
  std::vector<LoadedLibrary> m_result;
};

} // namespace

Result<std::vector<LoadedLibrary>> libraries_loaded_by(const std::string& program) {
  ElfFile elf = TRY(ElfFile::read(program));
  if (elf.needed.empty()) {
    return std::vector<LoadedLibrary>(); // a static program does not even heed LD_PRELOAD
  }
  return Loader(real_path(program), std::move(elf)).load_all();
}

Words cached_paths(std::string_view cache, std::string_view name,
                   std::span<const std::string> subdirectories) {
  using llvm::support::endian::read32le;
  using llvm::support::endian::read64le;
  const llvm::StringRef table = llvm::StringRef(cache).substr(cache.find(k_cache_magic));
  if (table.size() < k_cache_header_size) {
    return {};
  }
  const size_t count = std::min<size_t>(read32le(table.data() + k_cache_magic.size()),
                                        (table.size() - k_cache_header_size) / k_cache_entry_size);
  std::multimap<ptrdiff_t, std::string_view> by_rank;
  for (size_t i = 0; i < count; ++i) {
    const char* entry = table.data() + k_cache_header_size + (i * k_cache_entry_size);
    const auto text_at = [&](size_t field) -> std::string_view {
      return table.substr(read32le(entry + field)).split('\0').first;
    };
    if (text_at(k_entry_name) != name) {
      continue;
    }
    const std::string_view path = text_at(k_entry_path);
    const bool suits_any_processor = read64le(entry + k_entry_capabilities) == 0;
    const auto place = std::ranges::find_if(subdirectories, [&](const std::string& subdirectory) {
      return subdirectory.empty() == suits_any_processor &&
             parent_path(path).ends_with(subdirectory);
    });
    if (place != subdirectories.end()) {
      by_rank.emplace(place - subdirectories.begin(), path);
    }
  }
  Words paths;
  append(paths, llvm::make_second_range(by_rank));
  return paths;
}

} // namespace flagman
