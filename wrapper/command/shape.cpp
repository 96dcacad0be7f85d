#include "command/shape.hpp"

#include "support/paths.hpp"

#include <algorithm>
#include <array>

namespace flagman {
namespace {

struct SourceKind {
  Language language = Language::none;
  std::string_view suffixes;
  std::string_view x_names; // values of -x
  bool is_header = false;
};

constexpr auto k_source_kinds = std::to_array<SourceKind>({
    {Language::cxx, ".cpp .cc .cxx .C .c++ .cp .CPP .ii .cppm .ixx",
     "c++ c++-cpp-output c++-module"},
    {Language::c, ".c .i", "c cpp-output"},
    {Language::cuda, ".cu", "cu cuda"},
    {Language::hip, ".hip", "hip"},
    {Language::fortran,
     ".f .F .f90 .F90 .f95 .F95 .f03 .F03 .f08 .F08 .for .FOR .ftn .FTN .fpp .FPP .f77 .F77 .cuf "
     ".CUF",
     "f77 f77-cpp-input f95 f95-cpp-input"},
    {Language::assembler, ".s .S .sx", "assembler assembler-with-cpp"},
    {Language::cxx, ".hpp .hh .hxx .H .h++", "c++-header", true},
    {Language::c, ".h", "c-header", true},
});

struct StageOption {
  Meaning meaning;
  Stage stage;
};
constexpr auto k_stage_options = std::to_array<StageOption>({
    {Meaning::query, Stage::query},
    {Meaning::dependencies_only, Stage::dependencies},
    {Meaning::preprocess, Stage::preprocess},
    {Meaning::syntax_only, Stage::syntax},
    {Meaning::assembly, Stage::assembly},
    {Meaning::compile, Stage::compile},
    {Meaning::device_link, Stage::device_link},
});

const SourceKind* kind_of(std::string_view path, std::string_view x_name) {
  const std::string_view suffix = extension(path);
  if (suffix == ".o" || suffix == ".a" || suffix == ".so" || suffix == ".obj" ||
      path.starts_with('@')) {
    return nullptr; // whatever -x says, since no build means these as sources
  }
  const bool by_suffix = x_name.empty() || x_name == "none";
  const auto* kind = std::ranges::find_if(k_source_kinds, [&](const SourceKind& candidate) {
    return by_suffix ? listed(candidate.suffixes, suffix) : listed(candidate.x_names, x_name);
  });
  return kind == k_source_kinds.end() ? nullptr : kind;
}

// Some drivers compile a source as another language than its name says.
Language language_under(const Command& command, Language language, bool named_by_x) {
  const Language native = command.driver != nullptr ? command.driver->language : Language::none;
  if (command.dialect == Dialect::wrapper) {
    return language == Language::cxx && command.find_last("--host-only") == nullptr ? Language::cuda
                                                                                    : language;
  }
  if (named_by_x || command.dialect == Dialect::nvcc) {
    return language;
  }
  if (native == Language::hip && (language == Language::cxx || language == Language::cuda)) {
    return Language::hip;
  }
  return native == Language::cxx && language == Language::c ? Language::cxx : language;
}

std::vector<Source> find_sources(const Command& command, bool& has_inputs) {
  // GCC's -x holds for the inputs after it, nvcc's for all.
  const bool positional = command.dialect != Dialect::nvcc;
  std::string_view x_name = positional ? "" : command.value_of(Meaning::language);
  std::vector<Source> sources;
  for (size_t i = 0; i < command.arguments.size(); ++i) {
    const Argument& argument = command.arguments[i];
    if (argument.meaning() == Meaning::language && positional) {
      x_name = argument.value;
    }
    has_inputs = has_inputs || argument.meaning() == Meaning::library;
    if (argument.meaning() != Meaning::input || argument.for_host) {
      continue;
    }
    has_inputs = true;
    const bool named = !x_name.empty() && x_name != "none";
    const SourceKind* kind =
        kind_of(argument.value, argument.value == "-" && !named ? "c" : x_name);
    if (kind != nullptr) {
      sources.push_back(
          {argument.value, language_under(command, kind->language, named), kind->is_header, i});
    }
  }
  return sources;
}

} // namespace

Shape shape_of(const Command& command) {
  bool has_inputs = false;
  Shape shape = {.stage = Stage::link, .sources = find_sources(command, has_inputs)};
  for (const Argument& argument : command.arguments) {
    if (argument.meaning() > Meaning::unknown && argument.meaning() <= Meaning::device_link) {
      const auto* option =
          std::ranges::find(k_stage_options, argument.meaning(), &StageOption::meaning);
      shape.stage = std::min(shape.stage, option->stage);
    }
  }
  const std::string_view output = command.value_of(Meaning::output);
  if (!has_inputs && (output.empty() || command.find_last(Meaning::linker_option) == nullptr)) {
    shape.stage = Stage::query;
  }
  if (shape.links() && !shape.sources.empty() &&
      std::ranges::all_of(shape.sources, &Source::is_header)) {
    shape.stage = Stage::compile;
  }
  if (!output.empty()) {
    shape.output = output == "-" ? "" : output;
  } else if (shape.links()) {
    shape.output = shape.stage == Stage::link ? "a.out" : "a_dlink.o";
  } else if (shape.sources.size() == 1) {
    shape.output = default_output(shape.stage, shape.sources.front());
  }
  return shape;
}

bool is_compiler_command(const Command& command, const Shape& shape) {
  if (shape.stage == Stage::query || is_build_tool(command.program)) {
    return false;
  }
  if (command.driver != nullptr) {
    return true;
  }
  const bool names_output = command.find_last(Meaning::output) != nullptr;
  if (!shape.sources.empty()) {
    return names_output || !shape.links();
  }
  return shape.links() && names_output &&
         std::ranges::any_of(command.arguments, [](const Argument& argument) {
           return argument.meaning() == Meaning::input &&
                  listed(".o .obj .a", extension(argument.value));
         });
}

std::string default_output(Stage stage, const Source& source) {
  if (stage != Stage::compile && stage != Stage::assembly) {
    return "";
  }
  if (source.is_header) {
    return std::string(source.path) + ".gch";
  }
  return with_extension(file_name(source.path), stage == Stage::compile ? ".o" : ".s");
}

std::string_view linker_dependency_file(const Argument& argument) {
  constexpr std::string_view option = "--dependency-file=";
  return argument.meaning() == Meaning::linker_option && argument.value.starts_with(option)
             ? argument.value.substr(option.size())
             : "";
}

std::string dependency_file(const Command& command, const Shape& shape) {
  if (shape.sources.empty()) {
    std::string_view last;
    for (const Argument& argument : command.arguments) {
      const std::string_view file = linker_dependency_file(argument);
      last = file.empty() ? last : file;
    }
    return std::string(last);
  }
  const bool on_the_side = command.find_last(Meaning::write_dependencies) != nullptr;
  if (!on_the_side && shape.stage != Stage::dependencies) {
    return "";
  }
  if (const Argument* named = command.find_last(Meaning::dependency_file)) {
    return named->value == "-" ? "" : std::string(named->value);
  }
  if (shape.stage == Stage::dependencies) {
    return shape.output;
  }
  const std::string_view output = command.value_of(Meaning::output);
  return with_extension(output.empty() ? file_name(shape.sources.front().path) : output, ".d");
}

Words gpu_targets(const Command& command) {
  Words targets;
  for (const Argument& argument : command.arguments) {
    if (argument.meaning() != Meaning::gpu_target) {
      continue;
    }
    if (argument.is("-arch") && &argument != command.find_last("-arch")) {
      continue;
    }
    for (const std::string& piece : split(argument.value, ",=[]\"\\ ")) {
      const std::string target = replace_all(replace_all(piece, "compute_", "sm_"), "lto_", "sm_");
      if (!listed("arch code", target) && !has(targets, target)) {
        targets.push_back(target);
      }
    }
  }
  return targets;
}

std::string iso_standard(std::string_view standard) {
  constexpr auto titles = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"0x", "11"}, {"1y", "14"}, {"1z", "17"}, {"2a", "20"}, {"2b", "23"}, {"2c", "26"}});
  std::string name = replace_all(standard, "gnu++", "c++");
  for (const auto& [title, year] : titles) {
    name = replace_all(name, title, year);
  }
  return name;
}

bool is_relocatable(const Command& command) {
  const Argument* choice = command.find_last(Meaning::relocatable);
  return choice != nullptr ? choice->value == "true" || choice->is("-fgpu-rdc")
                           : command.find_last("-dc") != nullptr;
}

std::string_view macro_name(std::string_view definition) {
  return definition.substr(0, definition.find_first_of("=("));
}

const Argument* find_macro(const Command& command, std::string_view name) {
  const Argument* last = nullptr;
  for (const Argument& argument : command.arguments) {
    if ((argument.meaning() == Meaning::define || argument.meaning() == Meaning::undefine) &&
        argument.value.starts_with(name) && macro_name(argument.value) == name) {
      last = &argument;
    }
  }
  return last;
}

} // namespace flagman
