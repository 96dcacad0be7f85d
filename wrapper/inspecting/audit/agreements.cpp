#include "inspecting/audit/agreements.hpp"

#include "planning/command/settings.hpp"
#include "support/paths.hpp"

#include <array>

namespace flagman {
namespace {

using Kind = Agreement::Kind;

constexpr std::string_view k_not_given = "not given";
// The settings of Fortran's default kinds, in bits. Every compiler starts at 32.
constexpr std::string_view k_sizes = "real-size integer-size";

struct OpenMpRuntime {
  Family family;
  std::string_view library;
};

constexpr auto k_openmp_runtimes = std::to_array<OpenMpRuntime>({
    {Family::gcc, "libgomp"},
    {Family::clang, "libomp"},
    {Family::flang, "libomp"},
    {Family::hipcc, "libomp"},
    {Family::intel, "libiomp5"},
    {Family::cray, "libcraymp"},
    {Family::nvhpc, "libnvomp"},
    {Family::xl, "libxlsmp"},
});

constexpr std::string_view k_openmp_on =
    "-fopenmp -fopenmp=* -qopenmp -fiopenmp -homp -mp -mp=* -qsmp=omp*";
constexpr std::string_view k_openmp_off =
    "-fno-openmp -qno-openmp -fno-iopenmp -hnoomp -nomp -qnosmp";

// The library that the file's OpenMP calls are made for. Empty without OpenMP.
std::string openmp_runtime(const MatchContext& context) {
  std::string last;
  for (const Argument& argument : context.command.arguments) {
    if ((argument.meaning() != Meaning::other && argument.meaning() != Meaning::unknown) ||
        (!contains(argument.word, "mp") && !contains(argument.value, "mp"))) {
      continue;
    }
    const std::string text = join(spell(argument, Dialect::gcc), "");
    if (any_glob_matches(k_openmp_on, text)) {
      last = text;
    } else if (any_glob_matches(k_openmp_off, text)) {
      last.clear();
    }
  }
  if (last.empty()) {
    return "";
  }
  if (last.starts_with("-fopenmp=lib")) {
    return last.substr(last.find('=') + 1);
  }
  const bool has_host = !context.toolchain.host.empty();
  const Family family = has_host ? context.host_compiler().family : context.compiler().family;
  const auto* runtime = std::ranges::find(k_openmp_runtimes, family, &OpenMpRuntime::family);
  return runtime == k_openmp_runtimes.end() ? "" : std::string(runtime->library);
}

// The macros that `glob` covers, with their values.
Variables macros_matching(const Command& command, std::string_view glob) {
  Variables macros;
  if (!contains_any(glob, "*?[")) {
    macros.emplace(glob, "");
  }
  for (const Argument& argument : command.arguments) {
    if (!argument.is_macro() || !glob_matches(glob, macro_name(argument.value))) {
      continue;
    }
    std::string& value = macros[std::string(macro_name(argument.value))];
    if (argument.meaning() == Meaning::undefine) {
      value.clear();
    } else if (contains(argument.value, "=")) {
      value = argument.value.substr(argument.value.find('=') + 1);
    } else {
      value = "1";
    }
  }
  return macros;
}

Setting setting_in_dialect(const Pattern& option, Dialect dialect) {
  Command command;
  command.dialect = dialect;
  return setting_of(option.wanted(command).front());
}

// Each vendor spells these its own way, and one vendor's spelling stands for all.
std::string size_set_by(const std::string& option) {
  if (listed(k_sizes, option)) {
    return option;
  }
  for (size_t i = 0; i < k_names_of<Dialect>.size(); ++i) {
    const Setting setting = setting_in_dialect(Pattern(option), static_cast<Dialect>(i));
    if (listed(k_sizes, setting.key)) {
      return setting.key;
    }
  }
  return "";
}

} // namespace

Words patterns_read_by(const Agreement& agreement) {
  if (agreement.kind == Kind::openmp_runtime) {
    return split(formatted("{} {}", k_openmp_on, k_openmp_off), " ");
  }
  return agreement.on.starts_with('-') ? Words{agreement.on} : Words{};
}

AgreementReader::AgreementReader(const Agreement& agreement)
    : m_agreement(agreement), m_default(agreement.fallback), m_option(agreement.on) {
  if (agreement.kind != Kind::option) {
    return;
  }
  m_size = size_set_by(agreement.on);
  const Setting setting = setting_in_dialect(m_option, Dialect::gcc);
  const bool is_switch = setting.value == "on" || setting.value == "off";
  std::string without_it(k_not_given);
  if (!m_size.empty()) {
    without_it = "32";
  } else if (setting.key.empty()) {
    m_unknown_forms.emplace_back(agreement.on);
  } else if (is_switch) {
    const std::string name = agreement.on.substr(0, agreement.on.find('='));
    m_unknown_forms.emplace_back(name + "=*");
    if (contains_any(agreement.on, "=*")) {
      m_unknown_forms.emplace_back(name);
    } else {
      without_it = setting.value == "on" ? "off" : "on";
    }
  }
  if (m_default.empty()) {
    m_default = without_it;
  }
}

std::string AgreementReader::value_of_option(const Command& command) const {
  if (!m_size.empty()) {
    return setting_in(command, m_size);
  }
  for (size_t i = command.arguments.size(); i-- > 0;) {
    for (const Pattern& form : m_unknown_forms) {
      if (form.matches_at(command, i)) {
        return shell_line(spell(command.arguments[i], Dialect::gcc));
      }
    }
  }
  const std::string key = setting_of(m_option.wanted(command).front()).key;
  return key.empty() ? "" : setting_in(command, key);
}

Variables AgreementReader::stated_values(const MatchContext& context) const {
  const Command& command = context.command;
  switch (m_agreement.kind) {
  case Kind::architecture: {
    Words targets = gpu_targets(command);
    std::ranges::sort(targets);
    return {{"architecture", join(targets, " ")}};
  }
  case Kind::standard:
    return {{"standard", iso_standard(command.value_of(Meaning::standard))}};
  case Kind::rdc:
    return {{"relocatable device code", is_relocatable(command) ? "on" : "off"}};
  case Kind::openmp_runtime:
    return {{"the OpenMP runtime", openmp_runtime(context)}};
  case Kind::macro:
    return macros_matching(command, std::string_view(m_agreement.on).substr(2));
  case Kind::option:
    break;
  }
  // A switch's value is "on" for -frtti, also where the hazard names -fno-rtti.
  const llvm::StringRef name = m_size.empty() ? m_agreement.on : m_size;
  return {{replace_all(name.rtrim("=*"), "-fno-", "-f"), value_of_option(command)}};
}

Variables AgreementReader::values_in(const MatchContext& context) const {
  Variables values = stated_values(context);
  for (auto& [name, value] : values) {
    if (value.empty()) {
      value = m_default;
    }
  }
  std::erase_if(values, [](const auto& entry) { return entry.second.empty(); });
  return values;
}

} // namespace flagman
