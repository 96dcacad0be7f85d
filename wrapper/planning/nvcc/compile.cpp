#include "planning/command/quoting.hpp"
#include "planning/command/response_files.hpp"
#include "planning/nvcc/rewrite.hpp"
#include "support/json_writer.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <array>

namespace flagman {
namespace {

// Sorts one compile's options into those that nvcc gets and those that it only hands on.
//
// nvcc puts what it hands on before its own -I, -D, -U, -O and -g, and sorts those by kind. Where
// order matters, all options of a kind therefore take the same way.
class CompileRewriter {
public:
  CompileRewriter(Command command, const CommandSummary& summary, const Rewrite& rewrite)
      : m_command(std::move(command)), m_summary(summary), m_source(summary.sources.front()),
        m_rewrite(rewrite) {
    const std::vector<Argument> hosts_own =
        m_command.read(std::span(rewrite.host).subspan(1), Dialect::gcc);
    m_command.arguments.insert(m_command.arguments.begin(), hosts_own.begin(), hosts_own.end());
  }

  Result<std::vector<Job>> jobs() {
    m_job = {.words = TRY(nvcc_words(m_command, m_rewrite)),
             .dialect = Dialect::nvcc,
             .source = std::string(m_source.path),
             .language = Language::cuda};
    const std::string source = source_for_nvcc();
    drop_clang_pch_options();
    add_macros();
    add_standard();
    TRY_STATUS(add_other_options());
    add_host_options();
    append(m_job.words, Words{"-x", "cu", source});

    std::vector<Job> jobs;
    const bool lists_dependencies = m_command.find_last(Meaning::write_dependencies) != nullptr;
    if (m_summary.stage == Stage::dependencies ||
        (m_summary.stage == Stage::preprocess && lists_dependencies)) {
      jobs.push_back(dependency_job()); // nvcc refuses -MD with -E
    }
    if (m_summary.stage != Stage::dependencies) {
      jobs.push_back(main_job(lists_dependencies && m_summary.stage != Stage::preprocess));
    }
    answer_module_scan(jobs.back());
    for (Job& job : jobs) {
      shorten_for_nvcc(job);
    }
    return jobs;
  }

private:
  void give_nvcc(const Argument& argument) { append(m_job.words, spell(argument, Dialect::nvcc)); }

  void give(const Argument& argument, Route route) {
    if (route == Route::host) {
      append(m_host, spell(argument, Dialect::gcc));
    } else {
      give_nvcc(argument);
    }
  }

  std::string stand_in(StandIn::Kind kind, std::string original, std::string_view suffix) {
    std::string path =
        formatted("{}stand_in_{}{}", m_rewrite.scratch, m_job.stand_ins.size(), suffix);
    m_job.stand_ins.push_back({kind, std::move(original), path});
    return path;
  }

  std::string source_for_nvcc() {
    std::string path(m_source.path);
    const bool for_ident = m_command.find_last("--replace-pragma-ident") != nullptr;
    // nvcc also pastes the source's full path into a command, whatever name it was given.
    if (!for_ident && nvcc_can_take_file(path) && !path.starts_with("/dev/") &&
        is_inert_in_quotes(m_rewrite.facts.real_path(join_path(m_rewrite.directory, path)) +
                           m_rewrite.directory)) {
      return path;
    }
    append(m_host, Words{"-iquote", std::string(contains(path, "/") ? parent_path(path) : ".")});
    return stand_in(for_ident ? StandIn::Kind::source_for_ident : StandIn::Kind::source, path,
                    ".cu");
  }

  // CMake's options for Clang's precompiled headers, which nvcc's passes cannot use.
  void drop_clang_pch_options() {
    std::vector<Argument>& list = m_command.arguments;
    for (size_t i = 0; i < list.size(); ++i) {
      if (!list[i].is("-Xclang") || !listed("-emit-pch -include-pch -include", list[i].value)) {
        continue;
      }
      const bool has_file = list[i].value != "-emit-pch" && i + 1 < list.size();
      const Words kept = has_file && list[i].value == "-include"
                             ? Words{"-include", std::string(list[i + 1].value)}
                             : Words{};
      const auto first = list.begin() + static_cast<ptrdiff_t>(i--);
      const std::vector<Argument> instead = m_command.read(kept, Dialect::gcc);
      list.insert(list.erase(first, first + (has_file ? 2 : 1)), instead.begin(), instead.end());
    }
  }

  // nvcc puts every -U after every -D, so each macro's last word is worked out here.
  void add_macros() {
    std::map<std::string_view, const Argument*> last_undefine;
    std::map<std::string_view, const Argument*> last_define;
    for (const Argument& argument : m_command.arguments) {
      if (argument.meaning() == Meaning::define) {
        last_define[macro_name(argument.value)] = &argument;
      } else if (argument.meaning() == Meaning::undefine) {
        last_undefine[macro_name(argument.value)] = &argument;
      }
    }
    const auto precedes = [](const Argument& argument, const auto& lasts) {
      const auto last = lasts.find(macro_name(argument.value));
      return last != lasts.end() && &argument < last->second;
    };
    for (Argument& argument : m_command.arguments) {
      if (argument.meaning() == Meaning::define && !precedes(argument, last_undefine)) {
        argument.value = first_line(argument.value); // GCC ends a definition there too
        give_nvcc(argument);
      } else if (argument.meaning() == Meaning::undefine) {
        give(argument, precedes(argument, last_define) ? Route::host : Route::nvcc);
      }
    }
  }

  void add_standard() {
    std::string standard;
    for (const Argument& argument : m_command.arguments) {
      // TriBITS writes -std=c++98 next to the standard that it means.
      if (argument.meaning() == Meaning::standard && contains(argument.value, "++") &&
          !argument.value.ends_with("++98")) {
        // nvcc knows no GNU dialects and no working titles. It gets to refuse the rest itself.
        standard = iso_standard(argument.value);
      }
    }
    if (!standard.empty()) {
      m_job.words.push_back("-std=" + standard);
    }
  }

  // The host compiler's last pass reads preprocessed text, so it must not include the file again.
  Status add_forced_include(const Argument& argument) {
    if (nvcc_can_take_directory(argument.value)) {
      give_nvcc(argument);
      return success();
    }
    const std::string path = join_path(m_rewrite.directory, argument.value);
    if (contains(path, "\n") || (contains(path, "\"") && contains(path, ">"))) {
      return fail("nvcc cannot be given -include {}, and no #include can name it",
                  shell_quote(argument.value));
    }
    append(m_job.words, Words{"-include", stand_in(StandIn::Kind::header, path, ".h")});
    return success();
  }

  Status add_other_options() {
    const auto any = [&](const auto& test) {
      return std::ranges::any_of(m_command.arguments, test);
    };
    const bool directories_by_host = any([](const Argument& a) {
      return a.meaning() == Meaning::include_directory &&
             (!nvcc_can_take_directory(a.value) || a.value == "-");
    });
    const bool debug_by_host =
        any([](const Argument& a) { return a.meaning() == Meaning::debug && !a.is("-g"); });
    const Argument* optimise = m_command.find_last(Meaning::optimise);
    for (const Argument& argument : m_command.arguments) {
      const Meaning meaning = argument.meaning();
      const Route route = argument.option->route;
      if (meaning == Meaning::forced_include) {
        TRY_STATUS(add_forced_include(argument));
      } else if (&argument == optimise) {
        give_nvcc(argument);
      } else if (meaning == Meaning::include_directory) {
        give(argument, directories_by_host ? Route::host : route);
      } else if (meaning == Meaning::debug) {
        give(argument, debug_by_host ? Route::host : Route::nvcc);
      } else if (meaning == Meaning::input && argument.value.starts_with('@')) {
        return fail("cannot read the response file {}", argument.value.substr(1));
      } else if (is_passed_on(argument)) {
        give(argument, argument.for_host ? Route::host : route);
      }
    }
    return success();
  }

  // The options that need no thought, as opposed to those that the other steps deal with.
  static bool is_passed_on(const Argument& argument) {
    constexpr std::array meanings = {Meaning::other, Meaning::unknown, Meaning::warning_as_error,
                                     Meaning::gpu_target, Meaning::relocatable};
    const Route route = argument.option->route;
    return (route == Route::host || route == Route::both) && !argument.is("-MP") &&
           (has(meanings, argument.meaning()) ||
            (argument.meaning() == Meaning::input && argument.for_host));
  }

  void add_host_options() {
    if (m_summary.stage == Stage::assembly) {
      m_host.emplace_back("-S"); // it outranks the -c that nvcc gives the last pass
    }
    if (!m_host.empty()) {
      append(m_job.words, through_xcompiler(m_host));
    }
  }

  void add_dependency_options(Job& job) const {
    Words targets;
    for (const Argument& argument : m_command.arguments) {
      if (argument.meaning() == Meaning::dependency_target) {
        targets.push_back(argument.is("-MQ") ? quote_for_make(argument.value)
                                             : std::string(argument.value));
      }
    }
    if (targets.empty()) {
      const bool names_object = !m_summary.only_preprocesses() && !m_summary.output.empty();
      targets = {quote_for_make(names_object ? m_summary.output
                                             : default_output(Stage::compile, m_source))};
    }
    job.dependency_file = dependency_file(m_command, m_summary);
    if (job.dependency_file.empty()) {
      job.dependency_file =
          job.moves.emplace_back(Move{m_rewrite.scratch + "dependencies.d", ""}).from;
    }
    append(job.words, Words{"-MT", join(targets, " "), "-MF", job.dependency_file});
    if (m_command.find_last("-MP") != nullptr) {
      job.words.emplace_back("-MP");
    }
  }

  bool skips_system_headers() const {
    return m_command.find_last("-MM") != nullptr || m_command.find_last("-MMD") != nullptr;
  }

  Job dependency_job() const {
    Job job = m_job;
    job.words.emplace_back(skips_system_headers() ? "-MM" : "-M");
    add_dependency_options(job);
    return job;
  }

  Job main_job(bool lists_dependencies) const {
    Job job = m_job;
    if (lists_dependencies) {
      job.words.emplace_back(skips_system_headers() ? "-MMD" : "-MD");
      add_dependency_options(job);
    }
    // A mode of nvcc's own, such as -dc or -ptx, is already among the words.
    const bool has_mode = std::ranges::any_of(m_command.arguments, [](const Argument& argument) {
      return argument.meaning() == Meaning::compile && argument.option->route == Route::nvcc;
    });
    if (!has_mode) {
      job.words.emplace_back(m_summary.stage == Stage::preprocess ? "-E" : "-c");
    }
    const bool nvcc_names_it =
        has_mode && m_command.find_last(Meaning::output) == nullptr && job.stand_ins.empty();
    if (m_summary.stage == Stage::syntax) {
      append(job.words, Words{"-o", m_rewrite.scratch + "unused.o"});
    } else if (!nvcc_names_it &&
               (!m_summary.output.empty() || m_summary.stage != Stage::preprocess)) {
      append(job.words, Words{"-o", output_for_nvcc(job, m_summary.output, m_rewrite)});
    }
    job.makes_one_object = m_summary.stage == Stage::compile && !m_source.is_header;
    return job;
  }

  // CMake asks which modules a source provides and imports. One that nvcc can compile has none.
  void answer_module_scan(Job& job) const {
    const Argument* file = m_command.find_last("-fdeps-file=");
    const Argument* target = m_command.find_last("-fdeps-target=");
    if (file == nullptr || target == nullptr) {
      return;
    }
    JsonWriter json(0, Masking::none);
    json.object([&] {
      json.field("version", 0);
      json.field("revision", 0);
      json.key("rules").objects(std::array{target->value}, [&](std::string_view object) {
        json.field("primary-output", object);
      });
    });
    job.files.push_back({std::string(file->value), json.take()});
  }

  // nvcc's own response files end up in one line of shell all the same. The host compiler's do not.
  void shorten_for_nvcc(Job& job) const {
    if (command_length(job.words) <= k_long_command) {
      return;
    }
    Command command = Command::parse(job.words, Dialect::nvcc);
    Words moved;
    const auto move_out = [&](const auto& test) {
      for (const Argument& argument : command.arguments) {
        if (test(argument)) {
          append(moved, spell(argument, Dialect::gcc));
        }
      }
      std::erase_if(command.arguments, test);
    };
    move_out(
        [](const Argument& a) { return a.for_host || a.meaning() == Meaning::include_directory; });
    if (command_length(command.words()) > k_long_command) {
      move_out([](const Argument& a) { return a.meaning() == Meaning::define; });
    }
    const std::string path = m_rewrite.scratch + "host.rsp";
    job.files.push_back({path, response_file_text(moved)});
    job.launch_words = command.words();
    append(job.launch_words, through_xcompiler(Words{"@" + path}));
  }

  Command m_command;
  const CommandSummary& m_summary;
  const Source& m_source;
  const Rewrite& m_rewrite;
  Job m_job;    // what all jobs for this source have in common
  Words m_host; // to go through -Xcompiler
};

} // namespace

Result<std::vector<Job>> rewrite_compile(const Command& command, const CommandSummary& summary,
                                         const Rewrite& rewrite) {
  return CompileRewriter(command, summary, rewrite).jobs();
}

} // namespace flagman
