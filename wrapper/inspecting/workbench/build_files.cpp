#include "inspecting/workbench/build_files.hpp"

#include "inspecting/workbench/redating.hpp"
#include "inspecting/workbench/trial.hpp"
#include "planning/toolchain/archive.hpp"
#include "state/fortran_modules.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

using Version = Backup::Version;

constexpr size_t k_ending_size = 64;

// The object or program, and then the files by which a build tool judges it, in the order for
// putting them back.
Words with_companions(const std::string& output, const Record* record = nullptr) {
  Words paths = {output, libtool_target_of(output)};
  if (const std::string source = record != nullptr ? ninja_intermediate_of(*record) : "";
      !source.empty()) {
    append(paths, Words{output + ".ddi", source + ".flagman", source});
  }
  std::erase(paths, "");
  return paths;
}

bool stands_for_another(std::string_view path) {
  return is_ninja_fortran_intermediate(path) || listed(".lo .la", extension(path));
}

// Each line has three times, the output, and a digest of its command, with tabs between them.
std::set<std::string> outputs_in_ninja_log(const std::string& root) {
  const std::string log = read_file_or_empty(join_path(root, ".ninja_log"));
  std::set<std::string> outputs;
  for (const std::string& line : split(log, "\n")) {
    if (const Words fields = split(line, "\t"); fields.size() == 5) {
      outputs.insert(absolute_path(root, fields[3]));
    }
  }
  return outputs;
}

// By the names that the sources define. A submodule's file is ancestor@name.smod, or NAG's
// ancestor.name.sub.
Words modules_of(const Records& records) {
  std::map<std::string, std::set<std::string>> names; // by directory
  for (const auto& [key, record] : records) {
    if (record.language != name_of(Language::fortran) || record.step != Step::compile) {
      continue;
    }
    const Command command = Command::parse(record.as_run(), record.toolchain.compiler.dialect);
    for (const std::string& source : record.sources) {
      const ModuleStatements statements =
          module_statements_in(absolute_path(record.directory, source), command, record.directory);
      const auto defined = llvm::make_first_range(statements.defined);
      names[module_directory(command, record.directory)].insert(defined.begin(), defined.end());
    }
  }
  Words paths;
  for (const auto& [directory, defined] : names) {
    for (const std::string& file : list_directory(directory)) {
      const Words parts = split(lower(file), "@.");
      const bool is_module = is_module_file(file) || (parts.size() == 3 && parts[2] == "sub");
      if (is_module && parts.size() > 1 && defined.contains(parts[parts.size() - 2])) {
        paths.push_back(join_path(directory, file));
      }
    }
  }
  return paths;
}

// From the same objects, a linker or an archiver writes the same file, but for dates inside it. So
// one of another size or ending is the user's, who has saved it just then.
bool is_remake(const std::string& path, const std::string& original) {
  const std::optional<MappedFile> now = optional_of(MappedFile::open(path));
  const std::optional<MappedFile> before = optional_of(MappedFile::open(original));
  return now && before && now->bytes().size() == before->bytes().size() &&
         now->bytes().ends_with(
             std::string_view(llvm::StringRef(before->bytes()).take_back(k_ending_size)));
}

} // namespace

Status BuildFiles::keep_all() {
  m_made_by_ninja = outputs_in_ninja_log(m_root);
  m_side_files = modules_of(m_graph.records());
  append(m_side_files, m_graph.ninja_logs());
  TRY_STATUS(m_backup.keep(m_side_files));
  for (const auto& [object, record] : m_graph.objects()) {
    TRY_STATUS(m_backup.keep(with_companions(object, record)));
  }
  const std::set<std::string> recorded = m_graph.products_on_record();
  m_doubtful.clear();
  for (const std::string& path : m_graph.possible_products()) {
    if (recorded.contains(path) || m_made_by_ninja.contains(path) || m_backup.has(path)) {
      TRY_STATUS(m_backup.keep(with_companions(path)));
    } else if (is_regular_file(path)) {
      m_doubtful.push_back(path);
    }
  }
  return success();
}

Status BuildFiles::keep_remade() {
  for (const std::string& path : m_doubtful) {
    if (m_backup.differs(path, Version::as_found) && is_remake(path, m_backup.copy_of(path))) {
      TRY_STATUS(m_backup.keep(with_companions(path)));
    }
  }
  return success();
}

// The date is no later than it has to be, so that after a kill it hides no newer edit of a source.
Status BuildFiles::provoke(const std::string& product, const Words& objects) const {
  const int date = static_cast<int>(date_of(product)) + 1;
  for (const std::string& object : objects) {
    // Ninja's log has named all that Ninja makes.
    if (date_of(object) >= date || !m_backup.has(object) || m_made_by_ninja.contains(object)) {
      continue;
    }
    for (const std::string& path : with_companions(object)) {
      TRY_STATUS(redate(path, date));
    }
  }
  return success();
}

Status BuildFiles::provoke_doubtful() const {
  std::optional<Words> for_programs;
  for (const std::string& product : m_doubtful) {
    TRY_STATUS(m_backup.hold(with_companions(product)));
    Words objects = m_graph.sample_of(product);
    if (objects.empty()) {
      objects = for_programs ? *for_programs : for_programs.emplace(m_graph.program_samples());
    }
    TRY_STATUS(provoke(product, objects));
  }
  return success();
}

Status BuildFiles::provoke_products() const {
  for (const std::string& product : products()) {
    if (!m_graph.holds_another_product(product)) {
      TRY_STATUS(provoke(product, m_graph.sample_of(product)));
    }
  }
  return success();
}

Result<bool> BuildFiles::provoke_whole_programs() const {
  Words all = products();
  const auto newest = std::ranges::max_element(all, {}, date_of);
  const std::string last = newest == all.end() ? "" : *newest;
  std::erase_if(all, [&](const std::string& path) { return !m_graph.is_compiled_whole(path); });
  TRY_STATUS(provoke(last, all));
  return !all.empty();
}

void BuildFiles::note_loose_products() {
  for (const std::string& product : products()) {
    if (m_graph.is_compiled_whole(product) || !m_backup.differs(product, Version::base)) {
      m_loose.insert(product);
    }
  }
}

Status BuildFiles::date_back_loose() const {
  for (const std::string& path : m_outdated) {
    const bool is_due = m_loose.contains(path) || has(m_changed_links, path);
    if (is_due && !m_made_by_ninja.contains(path) && date_of(path) > k_trial_output_time) {
      for (const std::string& file : with_companions(path)) {
        TRY_STATUS(redate(file, k_trial_output_time));
      }
    }
  }
  return success();
}

Words BuildFiles::products() const {
  Words paths = m_graph.possible_products();
  std::erase_if(paths, [&](const std::string& path) {
    return !m_backup.has(path) || m_passed_over.contains(path);
  });
  return paths;
}

// Each is followed by its companions.
Words BuildFiles::changed_objects(const std::set<std::string>& except) const {
  Words paths;
  for (const auto& [object, record] : m_graph.objects()) {
    if (!except.contains(object) && m_backup.differs(object, Version::base)) {
      append(paths, with_companions(object, record));
    }
  }
  return paths;
}

Status BuildFiles::prepare_for(const Steps& steps) {
  m_outdated.clear();
  Words to_make = std::exchange(m_changed_links, {});
  for (const Record* step : steps) {
    for (const std::string& output : outputs_of(*step)) {
      to_make.push_back(output);
      if (m_graph.is_linked(output)) {
        m_changed_links.push_back(output);
      }
    }
  }
  const Words to_undo = changed_objects({to_make.begin(), to_make.end()});

  // A makefile may have removed the last trial's objects, once they were in an archive.
  Words changing = std::exchange(m_made, to_make);
  append(changing, to_undo);
  append(changing, to_make);
  std::set<std::string_view> names;
  std::ranges::transform(changing, std::inserter(names, names.end()), file_name);
  for (const std::string& path : m_graph.made_from(changing)) {
    TRY_STATUS(outdate(path, names));
  }
  TRY_STATUS(m_backup.put_back(m_side_files, Version::base));
  TRY_STATUS(m_backup.put_back(to_undo, Version::base));
  for (const Record* step : steps) {
    if (!m_passed_over.contains(step->key())) {
      TRY_STATUS(outdate(ninja_intermediate_of(*step)));
    }
  }
  for (const std::string& path : to_make) {
    TRY_STATUS(outdate(path));
  }
  return success();
}

// Ninja may go by its log rather than by a file's date, but it never overlooks a missing file.
Status BuildFiles::outdate(const std::string& path, const std::set<std::string_view>& members) {
  if (path.empty() || m_passed_over.contains(path) || !m_backup.has(path)) {
    return success();
  }
  m_outdated.push_back(path);
  if (m_made_by_ninja.contains(path)) {
    remove_file(path);
    return success();
  }
  TRY_STATUS(redate(libtool_target_of(path), k_outdated_time));
  const bool is_archive = extension(path) == ".a" && is_regular_file(path);
  return is_archive ? outdate_archive(path, members) : redate(path, k_outdated_time);
}

// A trial removes what Ninja has preprocessed, and a makefile may remove a linked object.
bool BuildFiles::is_still_outdated(const std::string& path) const {
  if (file_status(path)) {
    return date_of(path) == k_outdated_time;
  }
  return m_made_by_ninja.contains(path) && !is_ninja_fortran_intermediate(path);
}

Words BuildFiles::outdated_products(bool are_remade) const {
  Words paths;
  std::ranges::copy_if(m_outdated, std::back_inserter(paths), [&](const std::string& path) {
    return m_graph.is_linked(path) && extension(path) != ".a" && !m_passed_over.contains(path) &&
           is_still_outdated(path) != are_remade;
  });
  return paths;
}

Status BuildFiles::check_archives() const {
  std::multimap<std::string_view, std::string> changed; // the objects, by their names
  for (const std::string& object : m_made) {
    changed.emplace(file_name(object), object);
  }
  for (const std::string& path : m_outdated) {
    if (extension(path) != ".a" || !is_regular_file(path) || is_still_outdated(path)) {
      continue;
    }
    const MappedFile archive = TRY(MappedFile::open(path));
    std::set<std::string_view> seen; // a linker takes the first of two members with one name
    for (const ArchiveMember& member : archive_members(archive.bytes())) {
      const auto named = changed.equal_range(member.name);
      if (seen.insert(member.name).second && named.first != named.second) {
        const std::string& object = named.first->second;
        const std::string content = digest(member.bytes);
        if (is_regular_file(object) && content != digest_of_file(object) &&
            content == digest_of_file(m_backup.copy_of(object, Version::base))) {
          return fail("the rebuild has left the old {} in {}, as `ar q` does, so no trial would "
                      "reach the program; have that recipe use `ar r`, or remove the archive first",
                      member.name, path);
        }
      }
    }
  }
  return success();
}

Status BuildFiles::undo_passed_over() {
  for (const std::string& path : m_outdated) {
    if (!is_still_outdated(path) || m_graph.is_linked_by_a_tool(path)) {
      continue;
    }
    const auto record = m_graph.records().find(path);
    const Record* maker = record == m_graph.records().end() ? nullptr : &record->second;
    TRY_STATUS(m_backup.put_back(with_companions(path, maker), Version::base));
    m_passed_over.insert(path);
  }
  return success();
}

Status BuildFiles::return_to_base() const {
  return put_back(Version::base);
}

Status BuildFiles::restore() const {
  TRY_STATUS(put_back(Version::as_found));
  m_backup.remove_new_files();
  return success();
}

Status BuildFiles::retreat() const {
  Words linked;
  for (const std::string& path : m_backup.paths()) {
    // A program that no record names is unknown to the graph while a trial has it removed.
    const FileStatus copy =
        file_status(m_backup.copy_of(path, Version::base)).value_or(FileStatus{});
    const bool is_linked =
        m_graph.is_linked(path) || copy.executable || listed(".a .la", extension(path));
    if (is_linked && m_backup.was_rewritten(path)) {
      linked.push_back(path);
    }
  }
  TRY_STATUS(m_backup.put_back(linked, Version::as_found, k_outdated_time));
  m_backup.remove_new_files();
  TRY_STATUS(put_back(Version::as_found, {linked.begin(), linked.end()}));
  m_backup.drop_base();
  m_backup.release_held();
  return success();
}

// An object that is put back looks up to date, so what describes it has to be back already. And
// what stands for an object has to wait for that object.
Status BuildFiles::put_back(Version version, const std::set<std::string>& except) const {
  Words paths = m_backup.paths();
  std::erase_if(paths, [&](const std::string& path) { return except.contains(path); });
  std::ranges::sort(paths, {}, [&](const std::string& path) {
    return std::pair(stands_for_another(path), m_graph.records().contains(path));
  });
  return m_backup.put_back(paths, version);
}

} // namespace flagman
