#include "planning/plan/isolation.hpp"

#include "planning/command/quoting.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// Options that decide what is accepted, reported or described, and not what a function does.
constexpr std::string_view k_change_no_code =
    "-w -W[!a]* -Wa[!,]* --W* -pedantic* -warn* -diag-* --diag* -f*diagnostics* -fmax-errors=* "
    "-ferror-limit=* -fmessage-length=* -gdwarf* -gsplit-dwarf* -gz* -gline-* -gno-* -gcolumn-info "
    "-lineinfo -traceback -f*prefix-map=* -ftemplate-* -fconstexpr-* -fpermissive "
    "-fallow-argument-mismatch -f*-line-length-* -extended-lambda --extended-lambda "
    "-expt-relaxed-constexpr -forward-unknown-* -allow-unsupported-compiler -ftime-* -fopt-info* "
    "-Rpass* -qopt-report* -Minfo* -res-usage -fstack-usage -v --verbose -pipe -*save-temps* "
    "-keep* "
    "--threads* -f[pP][iI][cCeE] -flto* -fno-lto -f*fat-lto-objects -ipo* -no-ipo -dlto";

constexpr std::string_view k_widen = "-m[!n]* -x[A-Z]* -xhost -xcore* -ax* -tp* -qarch=*";
constexpr std::string_view k_only_look_wide =
    "-m32 -m64 -mcmodel* -mtune=* -mllvm* -mmlir -maxrregcount* -module* -mp -mp=* -mprefer-*";
constexpr std::string_view k_loosen =
    "-Ofast -fast -ffast-math -ffinite-math-only -funsafe-math-optimizations -fassociative-math "
    "-freciprocal-math -fno-signed-zeros -fno-trapping-math -fno-honor-* -fapprox-func "
    "-fcx-limited-range -ffp-contract=fast* -ffp-model=fast -ffp-model=aggressive -fp-model=fast* "
    "fast fast=? -*use_fast_math -no-prec-* -Mfprelaxed* -Knoieee -qnostrict";
// To remove one of these is bold.
constexpr std::string_view k_restrain =
    "-mno-* -fno-fast-math -fno-finite-math-only -fno-unsafe-math-optimizations "
    "-fno-associative-math -fno-reciprocal-math -fsigned-zeros -fhonor-* -ffp-contract=off "
    "-f*p-model=precise -f*p-model=strict precise strict -Kieee -qstrict";

constexpr std::string_view k_link_time_optimisation =
    "-flto* -ffat-lto-objects -fno-fat-lto-objects -ipo -ipo=* -qipa* -Mipa* -dlto";

bool is_bold_to_add(std::string_view word) {
  return any_glob_matches(k_loosen, word) ||
         (any_glob_matches(k_widen, word) && !any_glob_matches(k_only_look_wide, word));
}

bool is_bold_to_remove(std::string_view word) {
  return any_glob_matches(k_restrain, word);
}

bool changes_code(const Argument& argument) {
  if (argument.meaning() == Meaning::debug || argument.meaning() == Meaning::warning_as_error ||
      argument.meaning() == Meaning::input || argument.concerns_dependencies() ||
      argument.option->route == Route::link) {
    return false;
  }
  if (argument.goes_to_device_compiler() || argument.is("-Xcudafe")) {
    return !any_glob_matches("-v --verbose -*warn-* -*diag_*", argument.value);
  }
  return !argument.carrier.empty() ||
         !any_glob_matches(k_change_no_code, spell(argument, Dialect::gcc).front());
}

bool is_for_device_alone(const Argument& argument) {
  return argument.option->route == Route::nvcc || argument.meaning() == Meaning::gpu_target;
}

bool tells_files_apart(const Condition* condition) {
  const Words& values = condition->values;
  if (condition->key->reads.subject == Reads::Subject::paths) {
    return std::ranges::none_of(values, [](const std::string& glob) {
      return glob.find_first_not_of("*/") == std::string::npos;
    });
  }
  // A build marks some of its files with a macro or a directory. Other options are mostly on all.
  return condition->name() == "flag" && std::ranges::any_of(values, [](const std::string& flag) {
           return any_glob_matches("-[DI]* -isystem*", flag);
         });
}

// All the device code gets such a rule, but its files share host code with plain C++.
bool is_for_gpu_languages(const Rule& rule) {
  return std::ranges::any_of(rule.guard.conditions(), [](const Condition* condition) {
    return condition->name() == "language" && !has(condition->values, "c++");
  });
}

bool is_gpu_language(Language language) {
  return language == Language::cuda || language == Language::hip;
}

Dialect dialect_of_rules(const EditedCommand& part) {
  return part.toolchain.host.empty() ? part.command.dialect : Dialect::wrapper;
}

// The edit in words, without what changes no code. Empty if that is all of it.
Words changes_to_code(const Edit& edit, bool ignores_device, EditedCommand& part) {
  if (edit.action == Action::language || edit.action == Action::compiler ||
      edit.action == Action::env) {
    return ignores_device ? Words{} : edit.added;
  }
  Words changes;
  for (const Words* words : {&edit.removed, &edit.added}) {
    for (const Argument& argument :
         part.command.read(edits_options(edit.action) ? *words : Words{}, dialect_of_rules(part))) {
      if (changes_code(argument) && !(ignores_device && is_for_device_alone(argument))) {
        changes.push_back((words == &edit.added ? "+" : "-") +
                          shell_line(spell(argument, Dialect::gcc)));
      }
    }
  }
  return changes;
}

bool is_for_link_time(const Argument& argument) {
  return argument.meaning() != Meaning::input && argument.carrier.empty() &&
         any_glob_matches(k_link_time_optimisation, spell(argument, Dialect::gcc).front());
}

// nvcc's -gencode may ask for it too, with code=lto_80.
bool names_link_time_code(const Argument& argument) {
  return argument.meaning() == Meaning::gpu_target && contains(argument.value, "lto_");
}

// What takes the command out of link-time optimisation. `hidden` may bring it in, and so may -fast.
Edit leave_link_time_optimisation(Command& command, const HiddenOptions& hidden) {
  Edit edit = {.action = Action::isolate};
  for (Argument& argument : command.arguments) {
    if (is_for_link_time(argument) || names_link_time_code(argument)) {
      append(edit.removed, spell(argument, Dialect::gcc));
    }
    if (names_link_time_code(argument)) {
      argument = {.option = argument.option,
                  .value = command.keep(replace_all(argument.value, "lto_", "sm_"))};
      append(edit.added, spell(argument, Dialect::gcc));
    }
  }
  std::erase_if(command.arguments, is_for_link_time);
  Words negations = setting_in(command, "-ipo") == "on" ? Words{"-no-ipo"} : Words{};
  const auto brings_it = [](const HiddenSource& source) {
    return std::ranges::any_of(source.words, [](auto& word) { return word.starts_with("-flto"); });
  };
  if (std::ranges::any_of(hidden, brings_it)) {
    negations.emplace_back("-fno-lto");
  }
  append(command.arguments, command.read(negations, command.dialect));
  append(edit.added, negations);
  return edit;
}

bool adds_link_time_optimisation(const AppliedRule& rule) {
  return std::ranges::any_of(rule.edits, [](const Edit& edit) {
    return std::ranges::any_of(edit.added, [](const std::string& word) {
      return any_glob_matches(k_link_time_optimisation, word);
    });
  });
}

// The other files have it too, even if a rule has taken it from this one.
std::string option_for_whole_program(const EditedCommand& part) {
  Words words = part.command.words();
  for (size_t i = 0; i < part.rules.size(); ++i) {
    for (const Edit& edit : part.rules[i].edits) {
      append(words, singles_out_files(*part.matched[i]) ? edit.removed : Words{});
    }
  }
  const auto found = std::ranges::find_if(words, [](const std::string& word) {
    return any_glob_matches(
        "-fwhole-program-vtables -fvirtual-function-elimination* -fsanitize=cfi*", word);
  });
  return found == words.end() ? "" : *found;
}

// The names in relocatable device code can be changed only while it is not compressed. A variable
// also gets through a script in front of nvcc.
Edit keep_device_code_readable(EditedCommand& part, const Facts& facts) {
  constexpr const char* name = "NVCC_APPEND_FLAGS";
  std::optional<std::string>& value =
      part.environment.try_emplace(name, facts.variable(name)).first->second;
  value = std::string(trim(value.value_or("") + " -no-compress"));
  return {Action::isolate, {}, {"-no-compress"}};
}

} // namespace

bool singles_out_files(const Rule& rule) {
  return rule.isolate.value_or(std::ranges::any_of(rule.guard.conditions(), tells_files_apart));
}

bool may_be_bold(const Rule& rule) {
  const auto may_be = [](const std::string& word) {
    return is_bold_to_add(word) || is_bold_to_remove(word) || contains_any(word, "$*");
  };
  return (singles_out_files(rule) || is_for_gpu_languages(rule)) &&
         std::ranges::any_of(split(join(option_texts(rule), " "), " ,"), may_be);
}

Status plan_isolation(EditedCommand& part, const Toolchain& asked, Facts& facts) {
  Isolation isolation;
  Words changes;
  AppliedRule* cause = nullptr;
  for (size_t i = 0; i < part.rules.size() && !part.summary.sources.empty(); ++i) {
    const Rule& rule = *part.matched[i];
    const bool by_language = !singles_out_files(rule);
    if (by_language &&
        (rule.isolate || !is_gpu_language(part.language) || !is_for_gpu_languages(rule))) {
      continue;
    }
    for (const Edit& edit : part.rules[i].edits) {
      const Words more = changes_to_code(edit, by_language, part);
      if (!more.empty()) {
        append(changes, more);
        cause = &part.rules[i];
        isolation.is_bold = isolation.is_bold || std::ranges::any_of(edit.added, is_bold_to_add) ||
                            std::ranges::any_of(edit.removed, is_bold_to_remove);
      }
    }
  }
  if (cause == nullptr) {
    return success();
  }
  const bool has_inline_functions =
      part.language == Language::cxx || is_gpu_language(part.language);
  if (adds_link_time_optimisation(*cause)) {
    return fail(
        "{}: rule {} changes the code of some files alone, and adds link-time optimisation, "
        "which would mix it with that of the others; set isolate = false to allow that",
        cause->origin.text(), cause->id);
  }

  Command without = part.command;
  const Edit edit = leave_link_time_optimisation(
      without, hidden_options(part.toolchain, Step::compile, part.environment, facts));
  const bool leaves = !edit.removed.empty() || !edit.added.empty();
  if (const std::string option = leaves ? option_for_whole_program(part) : ""; !option.empty()) {
    return fail("{}: rule {} has to take this file out of link-time optimisation, but under {} the "
                "link would then overlook its classes; remove that option from every file, or set "
                "isolate = false",
                cause->origin.text(), cause->id, option);
  }
  if (!has_inline_functions && !leaves) {
    return success();
  }
  if (leaves && !part.summary.links()) {
    part.command = std::move(without);
    part.summary = summarize(part.command);
    cause->edits.push_back(edit);
  }
  if (!part.toolchain.host.empty() && is_relocatable(part.command) && !part.summary.links()) {
    cause->edits.push_back(keep_device_code_readable(part, facts));
  }

  std::ranges::sort(changes);
  constexpr uint64_t k_ids = 1'000'000'000;
  isolation.id = std::to_string(std::stoull(digest(shell_line(changes)), nullptr, 16) % k_ids);
  isolation.rule = cause->id;
  const std::string& host = asked.host.empty() ? asked.real() : asked.host.front();
  isolation.compares_vtables = facts.compiler_if_harmless(host).family != Family::gcc;
  isolation.has_rtti = setting_in(part.command, "-frtti") != "off";
  part.isolation = std::move(isolation);
  return success();
}

} // namespace flagman
