#include "inspecting/history/history.hpp"

#include "cli/common.hpp"
#include "inspecting/report/changes.hpp"
#include "inspecting/report/page.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

constexpr size_t k_jumps_in_text = 10;
constexpr std::string_view k_cut_note = "Earlier builds have been dropped.";

std::string work_of(const BuildSummary& build) {
  if (!build.is_timed) {
    return "trimmed to its changes";
  }
  return formatted("{} and {} in {:.1f} s", counted(build.compiles, "compile"),
                   counted(build.links, "link"), build.elapsed_seconds);
}

std::string text_of(const BuildSummary& build, const std::string& name) {
  std::string text = formatted(
      "{}  {}  {}\n", styled(Stream::out, Style::cyan, formatted("{}@{}", name, build.ago)),
      local_time(build.start), work_of(build));
  if (const std::string commit = short_commit(build.commit);
      !commit.empty() && build.commit != build.earlier_commit) {
    const std::string earlier = short_commit(build.earlier_commit);
    text += formatted("  commit: {}\n", earlier.empty() ? commit : arrow_text(earlier, commit));
  }
  for (const ChangeGroup& group : build.changes) {
    text += text_of(group, build.files, "  ");
  }
  for (const auto& [label, files] : {std::pair("new", &build.new_files),
                                     {"gone", &build.gone_files},
                                     {"failed", &build.failed}}) {
    text += files->empty() ? "" : formatted("  {}: {}\n", label, some_file_names(*files));
  }
  const size_t shown = std::min(build.jumps.size(), k_jumps_in_text);
  for (const Jump& jump : std::span(build.jumps).first(shown)) {
    text += formatted("  jump: {}{}: {}\n", from_here(jump.after.file), jump.after.remark(),
                      figures_of(jump));
  }
  if (shown < build.jumps.size()) {
    text += formatted("  and {}\n", counted(build.jumps.size() - shown, "more jump"));
  }
  return text;
}

std::string text_of(const History& history, const std::string& name) {
  std::string text;
  for (const BuildSummary& build : history.builds) {
    text += text_of(build, name);
  }
  return history.is_cut ? formatted("{}{}\n", text, k_cut_note) : text;
}

// inspecting/report/page/history.js reads this too.
void write_json(JsonWriter& json, const History& history, bool for_page) {
  const auto shown = [&](const std::string& text) { return for_page ? shown_on_page(text) : text; };
  json.field("cut", history.is_cut);
  json.key("builds").objects(history.builds, [&](const BuildSummary& build) {
    json.field("ago", build.ago);
    json.field("start", build.start);
    json.field("time", local_time(build.start));
    if (build.is_timed) {
      json.field("compiles", build.compiles);
      json.field("links", build.links);
      json.field("elapsed_seconds", build.elapsed_seconds);
      json.field("cpu_seconds", build.cpu_seconds);
    }
    json.field_unless_empty("commit", shown(build.commit));
    write_groups(json.key("groups"), build.changes, for_page);
    json.key("new").values(build.new_files, shown);
    json.key("gone").values(build.gone_files, shown);
    json.key("failed").values(build.failed, shown);
    json.key("jumps").objects(build.jumps, [&](const Jump& jump) {
      json.field("file", shown(jump.after.file));
      json.field("summary", figures_of(jump));
      write_jump(json, jump);
    });
  });
}

std::string history_as_page(const History& history, const std::string& name) {
  JsonWriter json;
  json.object([&] {
    json.field("name", shown_on_page(name));
    write_json(json, history, true);
  });
  return page_as_html({.modules = "elements address search changes history_plot history",
                       .title = formatted("The builds of {}", title_name(name)),
                       .data = json.take(),
                       .plain_text = text_of(history, name)});
}

Result<int> run(const Arguments& arguments) {
  const std::string given = arguments.operands.empty() ? "" : arguments.operands.front();
  const std::optional<NamedMoment> named = NamedMoment::in(given);
  std::string name = named ? named->directory : given;
  const std::string journal = TRY(RecordedBuild::find(name)).path;
  name = name.empty() ? "." : name;
  History history = TRY(history_of(journal));
  if (named) {
    const Builds builds = TRY(Builds::read(journal));
    const size_t ago = builds.all.size() - 1 - TRY(builds.find(named->moment, name));
    std::erase_if(history.builds, [&](const BuildSummary& build) { return build.ago < ago; });
  }
  if (history.damaged > 0) {
    report_warning(formatted("{}: skipped {}", journal, counted(history.damaged, "damaged piece")));
  }
  if (arguments.value("format") == "html") {
    TRY_STATUS(deliver(arguments.value("output"), history_as_page(history, name)));
  } else if (arguments.has("output")) {
    return fail("--output is for --format html; redirect the other formats with >");
  } else if (arguments.wants_json()) {
    print_json(5, [&](JsonWriter& json) { write_json(json, history, false); });
  } else {
    print(text_of(history, name));
  }
  return 0;
}

} // namespace

Subcommand history_subcommand() {
  return {.operands = "[BUILD]",
          .summary = "List a directory's builds with what changed in each; BUILD@N names one",
          .example = "flagman history build && flagman diff build@1 build",
          .options = {{"format", "text|json|html", "how to print the result"},
                      {"output", "FILE", "write the HTML page to FILE", 'o'}},
          .max_operands = 1,
          .run = run};
}

} // namespace flagman
