#include "state/record.hpp"

#include "support/json_object.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

void read_rule(JsonReader& json, AppliedRule& rule) {
  read_object(json, "id", rule.id, "why", rule.why, "file", rule.origin.file, "line",
              rule.origin.line, "edits", [&] {
                json.array([&] {
                  Edit& edit = rule.edits.emplace_back();
                  read_object(json, "action", edit.action, "removed", edit.removed, "added",
                              edit.added);
                });
              });
}

void read_toolchain(JsonReader& json, ToolchainSummary& toolchain) {
  // clang-format off
  read_object(json,
      "compiler", toolchain.compiler.family, "version", toolchain.compiler.version,
      "host_compiler", toolchain.host.family, "host_version", toolchain.host.version,
      "cuda", toolchain.cuda, "rocm", toolchain.rocm, "kokkos", toolchain.kokkos,
      "compiler_name", toolchain.compiler.name, "dialect", toolchain.compiler.dialect,
      "host_compiler_name", toolchain.host.name, "gpu", toolchain.gpu, "mpi", toolchain.mpi);
  // clang-format on
}

void write_toolchain(JsonWriter& json, const ToolchainSummary& toolchain) {
  json.field_unless_empty("compiler", name_of(toolchain.compiler.family));
  json.field_unless_empty("version", toolchain.compiler.version);
  json.field_unless_empty("compiler_name", toolchain.compiler.name);
  json.field_unless_empty("dialect", name_of(toolchain.compiler.dialect));
  json.field_unless_empty("host_compiler_name", toolchain.host.name);
  json.field_unless_empty("host_compiler", name_of(toolchain.host.family));
  json.field_unless_empty("host_version", toolchain.host.version);
  json.field_unless_empty("cuda", toolchain.cuda);
  json.field_unless_empty("rocm", toolchain.rocm);
  json.field_unless_empty("kokkos", toolchain.kokkos);
  json.field_unless_empty("gpu", name_of(toolchain.gpu));
  json.field_unless_empty("mpi", toolchain.mpi);
}

void read_variables(JsonReader& json, Variables& variables) {
  json.object([&](std::string_view name) { json.read(variables[std::string(name)]); });
}

void write_variables(JsonWriter& json, std::string_view key, const Variables& variables) {
  json.key(key).object([&] {
    for (const auto& [name, value] : variables) {
      json.field(name, value);
    }
  });
}

// The part that leads from a file to its record.
void read_made(JsonReader& json, Footprint& footprint) {
  read_object(json, "journal", footprint.journal, "plan", footprint.plan, "outputs", [&] {
    json.array([&] {
      RecordedOutput& output = footprint.outputs.emplace_back();
      read_object(json, "path", output.path, "stamp", output.stamp, "content", output.content);
    });
  });
}

void write_made(JsonWriter& json, const Footprint& footprint) {
  json.field("journal", footprint.journal);
  json.field("plan", footprint.plan);
  json.key("outputs").objects(footprint.outputs, [&](const RecordedOutput& output) {
    json.field("path", output.path);
    json.field("stamp", output.stamp);
    json.field_unless_empty("content", output.content);
  });
}

void read_circumstances(JsonReader& json, Footprint& footprint) {
  // clang-format off
  read_object(json,
      "run", footprint.run, "root", footprint.root, "variant", footprint.variant,
      "prerequisites", footprint.prerequisites, "shell_secrets", footprint.shell_secrets,
      "inputs", [&] { read_variables(json, footprint.inputs); },
      "compilers", [&] { read_variables(json, footprint.compilers); },
      "variables", [&] { read_variables(json, footprint.variables); },
      "overridden", [&] { read_variables(json, footprint.overridden); },
      "given", [&] { read_variables(json, footprint.given); },
      "arrival", footprint.arrival, "kokkos_launch", footprint.kokkos_launch,
      "redirected_to", footprint.redirected_to);
  // clang-format on
}

void write_circumstances(JsonWriter& json, const Footprint& footprint) {
  write_variables(json, "given", footprint.given);
  json.field_unless_empty("shell_secrets", footprint.shell_secrets);
  // The rest are paths and digests, which have to be read back as they are.
  json.verbatim([&] {
    json.field_unless_empty("run", footprint.run);
    json.field_unless_empty("root", footprint.root);
    json.field_unless_empty("variant", footprint.variant);
    json.field_unless_empty("prerequisites", footprint.prerequisites);
    write_variables(json, "inputs", footprint.inputs);
    write_variables(json, "compilers", footprint.compilers);
    write_variables(json, "variables", footprint.variables);
    write_variables(json, "overridden", footprint.overridden);
    json.field_unless_empty("arrival", footprint.arrival);
    json.field_unless_empty("kokkos_launch", footprint.kokkos_launch);
    json.field_unless_empty("redirected_to", footprint.redirected_to);
  });
}

} // namespace

std::string Record::failure_text() const {
  if (signal != 0) {
    return formatted("signal {}", signal);
  }
  return exit_status != 0 ? formatted("exit status {}", exit_status) : "";
}

std::string Record::key() const {
  return output.empty()
             ? formatted("{} {} {}", name_of(step), directory, join(sources, " "))
             : absolute_path(directory, output) + (output == "/dev/null" ? join(sources, " ") : "");
}

const Words& Record::as_run(std::string_view source) const {
  const auto found = std::ranges::find(runs, source, &Run::source);
  if (found != runs.end() && !source.empty()) {
    return found->arguments;
  }
  // A unity source that was compiled in parts. Its last run is the linker's, which joins them.
  if (!source.empty() && !runs.empty() && !runs.front().source.empty()) {
    return runs.front().arguments;
  }
  return runs.empty() ? asked : runs.back().arguments;
}

void describe(Record& record, const Command& command, const CommandSummary& summary) {
  record.output = summary.output;
  record.sources.resize(summary.sources.size());
  std::ranges::transform(summary.sources, record.sources.begin(), &Source::path);
  if (summary.sources.empty() && summary.links()) {
    record.step = summary.stage == Stage::link ? Step::link : Step::device_link;
    record.language = command.driver != nullptr ? name_of(command.driver->language) : "";
  } else {
    record.step = summary.only_preprocesses() ? Step::preprocess : Step::compile;
    record.language = summary.sources.empty() ? "" : name_of(summary.sources.front().language);
  }
}

void learn_secrets(const Record& record) {
  for (const std::string& secret : record.freshness.shell_secrets) {
    remember_secret(secret, Masking::possible);
  }
  learn_secrets(record.asked);
  learn_secrets(record.chain);
  for (const Run& run : record.runs) {
    learn_secrets(run.arguments);
  }
}

void write_rules(JsonWriter& json, std::span<const AppliedRule> rules) {
  json.objects(rules, [&](const AppliedRule& rule) {
    json.field("id", rule.id);
    json.field("why", rule.why);
    json.field("file", rule.origin.file);
    json.field("line", rule.origin.line);
    json.key("edits").objects(rule.edits, [&](const Edit& edit) {
      json.field("action", name_of(edit.action));
      json.field_unless_empty("removed", edit.removed);
      json.field_unless_empty("added", edit.added);
    });
  });
}

std::string record_line(const Record& record, Masking masking) {
  JsonWriter json(0, masking);
  json.object([&] {
    // What key() needs comes before "asked", so that a reader can sort records without reading on.
    json.field("format", k_record_format);
    json.field("start", record.start);
    const bool has_footprint = !record.freshness.plan.empty();
    // A record is found by these, and the file system shows them anyway.
    json.verbatim([&] {
      json.field("directory", record.directory);
      json.field("step", name_of(record.step));
      json.field("output", record.output);
      json.field("sources", record.sources);
      if (has_footprint) {
        json.key("made").object([&] { write_made(json, record.freshness); });
      }
    });
    json.field("asked", record.asked);
    if (!record.runs.empty()) {
      json.key("run").objects(record.runs, [&](const Run& run) {
        json.field("arguments", run.arguments);
        json.field_unless_empty("source", run.source);
        json.field_unless_empty("output", run.output);
      });
    }
    json.field_unless_empty("wrapper", record.wrapper);
    if (!record.members.empty()) {
      json.key("unity").objects(record.members, [&](const auto& batch) {
        json.field("source", batch.first);
        json.field("members", batch.second);
      });
    }
    json.field_unless_empty("language", record.language);
    json.field_unless_empty("chain", record.chain);
    json.field_unless_empty("bypassed", record.bypassed);
    json.field_unless_empty("host_only", name_of(record.host_only));
    json.field_unless_empty("overlap", name_of(record.overlap));
    json.field_unless_empty("isolation", record.isolation);
    write_rules(json.key("rules"), record.rules);
    json.field_unless_empty("notes", record.notes);
    json.field_unless_empty("release", record.release);
    json.field("host", record.host);
    json.field_unless_empty("node", record.node);
    json.field_unless_empty("machine", record.machine);
    json.field_unless_empty("commit", record.commit);
    if (record.departed) {
      json.field("departed", *record.departed);
    }
    json.field_unless_empty("packs", record.packs);
    json.key("rule_files").objects(record.rule_files, [&](const LoadedFile& file) {
      json.field("path", file.path);
      json.field("digest", file.digest);
    });
    json.key("toolchain").object([&] { write_toolchain(json, record.toolchain); });
    write_variables(json, "environment", record.environment);
    if (has_footprint) {
      json.key("freshness").object([&] { write_circumstances(json, record.freshness); });
    }
    json.field("wall_seconds", record.wall_seconds);
    json.field("cpu_seconds", record.cpu_seconds);
    json.field("peak_memory", record.peak_memory);
    json.field("exit_status", record.exit_status);
    json.field("signal", record.signal);
    json.field_unless_empty("diagnostics", record.diagnostics);
  });
  return json.take();
}

bool parse_record(std::string_view line, Record& record, Extent extent) {
  Words asked = std::move(record.asked);
  record = {};
  JsonReader json(line);
  int format = 0;
  bool reached_command = false;
  const auto read_asked = [&] {
    reached_command = true;
    if (extent == Extent::whole) {
      json.read(asked);
    } else {
      json.stop("enough");
    }
  };
  const auto read_run = [&] {
    Run& run = record.runs.emplace_back();
    read_object(json, "arguments", run.arguments, "source", run.source, "output", run.output);
  };
  const auto read_rule_file = [&] {
    LoadedFile& file = record.rule_files.emplace_back();
    read_object(json, "path", file.path, "digest", file.digest);
  };
  const auto read_batch = [&] {
    std::pair<std::string, Words> batch;
    read_object(json, "source", batch.first, "members", batch.second);
    record.members.insert(std::move(batch));
  };
  // clang-format off
  read_object(json,
      "format", format, "start", record.start, "directory", record.directory, "step", record.step,
      "output", record.output, "sources", record.sources, "asked", read_asked,
      "run", [&] { json.array(read_run); },
      "language", record.language, "chain", record.chain, "bypassed", record.bypassed,
      "host_only", record.host_only, "overlap", record.overlap, "isolation", record.isolation,
      "rules", [&] { json.array([&] { read_rule(json, record.rules.emplace_back()); }); },
      "notes", record.notes, "host", record.host, "machine", record.machine, "packs", record.packs,
      "commit", record.commit, "node", record.node, "release", record.release,
      "rule_files", [&] { json.array(read_rule_file); },
      "toolchain", [&] { read_toolchain(json, record.toolchain); },
      "environment", [&] { read_variables(json, record.environment); },
      "made", [&] { read_made(json, record.freshness); },
      "freshness", [&] { read_circumstances(json, record.freshness); },
      "wall_seconds", record.wall_seconds, "cpu_seconds", record.cpu_seconds,
      "peak_memory", record.peak_memory, "exit_status", record.exit_status, "signal", record.signal,
      "diagnostics", record.diagnostics, "wrapper", record.wrapper,
      "unity", [&] { json.array(read_batch); },
      "departed", [&] { json.read(record.departed.emplace()); });
  // clang-format on
  record.asked = std::move(asked);
  const auto is_empty = [](const Run& run) { return run.arguments.empty(); };
  return format == k_record_format && reached_command &&
         (extent == Extent::key_only ||
          (json.ok() && !record.asked.empty() && std::ranges::none_of(record.runs, is_empty)));
}

} // namespace flagman
