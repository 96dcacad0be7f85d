#include "inspecting/cure/prescription.hpp"

#include "support/files.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <array>

namespace flagman {
namespace {

constexpr int k_max_depth = 12;
constexpr size_t k_max_files = 200'000;
constexpr size_t k_named_files = 3;

struct Hiding {
  std::string_view options; // globs
  std::string_view fault;
};

constexpr auto k_hidings = std::to_array<Hiding>({
    {"-fallow-argument-mismatch -std=legacy nointerfaces",
     "a procedure may still get an argument of the wrong type, or too few elements"},
    {"-fallow-invalid-boz -fno-range-check -Wno-narrowing", "a value may still not fit its type"},
    {"-Wno-error=implicit-* -Wno-error=int-conversion -std=gnu89",
     "a function or a variable may still be used with the wrong type"},
    {"-Wno-error=* -fpermissive", "what the compiler objects to is still in the source"},
    {"-fcommon", "variables of one name still share their memory, whatever their types"},
    {"-O0", "the compiler still has its fault, and the file runs slower"},
});

} // namespace

std::string Prescription::text(std::string_view subject) const {
  if (files.size() == 1 && file_name(files.front()) == subject && !is_for_link) {
    return cure_text({remedy});
  }
  Words names;
  for (const std::string& file : std::span(files).first(std::min(files.size(), k_named_files))) {
    names.emplace_back(file_name(file));
  }
  const std::string more =
      files.size() > names.size() ? formatted(" and {} more", files.size() - names.size()) : "";
  return formatted("{} for {}{}{}", cure_text({remedy}), is_for_link ? "the link of " : "",
                   join(names, ", "), more);
}

std::string_view Prescription::hidden_fault() const {
  for (const Hiding& hiding : k_hidings) {
    const auto hides = [&](const auto& word) { return any_glob_matches(hiding.options, word); };
    if (std::ranges::any_of(remedy.add, hides)) {
      return hiding.fault;
    }
  }
  return "";
}

Prescriptions merged(const Prescriptions& prescriptions) {
  Prescriptions result;
  for (const Prescription& next : prescriptions) {
    const auto same = std::ranges::find_if(result, [&](const Prescription& earlier) {
      // The order of a link's libraries matters, and differs from link to link.
      return !next.is_for_link && !earlier.is_for_link && earlier.remedy == next.remedy &&
             earlier.compiler.name == next.compiler.name &&
             earlier.compiler.version == next.compiler.version;
    });
    if (same == result.end()) {
      result.push_back(next);
      continue;
    }
    std::ranges::copy_if(next.files, std::back_inserter(same->files),
                         [&](const std::string& file) { return !has(same->files, file); });
  }
  return result;
}

PrescriptionRules::PrescriptionRules(std::string project, const Words& sources, Words taken_ids)
    : m_project(std::move(project)), m_taken_ids(std::move(taken_ids)) {
  for (const std::string& source : sources) {
    m_namesakes[std::string(file_name(source))].insert(source);
  }
  add_files_in(m_project, k_max_depth);
}

Words PrescriptionRules::sources() const {
  Words paths;
  for (const auto& [name, namesakes] : m_namesakes) {
    append(paths, namesakes);
  }
  return paths;
}

void PrescriptionRules::add_files_in(const std::string& directory, int depth) {
  for (const std::string& name : list_directory(directory)) {
    const std::string path = join_path(directory, name);
    if (is_compiled_source(name)) {
      m_namesakes[name].insert(path);
    } else if (depth > 0 && m_namesakes.size() < k_max_files && !name.starts_with('.') &&
               is_directory(path) && !link_target(path)) {
      add_files_in(path, depth - 1);
    }
  }
}

Rule PrescriptionRules::rule_for(const Prescription& prescription, Words& taken_ids) const {
  const auto& [remedy, is_for_link, files, compiler, machine, cause] = prescription;
  Clause clause = {{find_condition_key("step"), {is_for_link ? "link" : "compile"}},
                   {find_condition_key(is_for_link ? "output" : "source")}};
  for (const std::string& file : files) {
    std::set<std::string> namesakes = {file};
    if (const auto known = m_namesakes.find(file_name(file)); known != m_namesakes.end()) {
      namesakes.insert(known->second.begin(), known->second.end());
    }
    clause.back().values.push_back(
        glob_apart(file, m_project, {namesakes.begin(), namesakes.end()}));
  }
  if (!machine.empty()) {
    clause.push_back({find_condition_key("machine"), {machine}});
  }
  // A missing library or header is missing for any compiler.
  const bool is_for_any = any_glob_matches("*-missing symbol-undefined", cause) &&
                          !remedy.add.empty() && !remedy.add.front().starts_with("-f");
  if (!is_for_any && compiler.family != Family::unknown) {
    clause.push_back({find_condition_key("compiler"), {rule_name_of(compiler)}});
    if (const Words parts = split(compiler.version, "."); !parts.empty() && !remedy.add.empty()) {
      clause.push_back({find_condition_key("version"), {">=" + parts.front()}});
    }
  }
  Rule rule = {
      .id = new_id(formatted("cure {}", remedy.add.empty() ? cause : file_name(remedy.add.back())),
                   taken_ids),
      .why = formatted("flagman why found that this cures a failure of the kind {}.", cause),
      .guard = {.when = {clause}},
      .options = {.remove = remedy.remove, .add = remedy.add}};
  if (const std::string_view fault = prescription.hidden_fault(); !fault.empty()) {
    rule.why += formatted(" It only hides the error: {}.", fault);
    rule.expires = expiry_date(now());
  }
  return rule;
}

std::string PrescriptionRules::text_for(const Prescriptions& prescriptions) const {
  Words taken_ids = m_taken_ids;
  Words texts;
  for (const Prescription& prescription : merged(prescriptions)) {
    texts.push_back(rule_text(rule_for(prescription, taken_ids)));
  }
  return join(texts, "\n");
}

} // namespace flagman
