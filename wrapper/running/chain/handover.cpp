#include "running/chain/handover.hpp"

#include "support/json_object.hpp"
#include "support/json_writer.hpp"

namespace flagman {
namespace {

// Each calls `member` with the name and the variable of all that travels.
void members_of(Handover& handover, const auto& member) {
  member("words", handover.job.words);
  member("dialect", handover.job.dialect);
  member("language", handover.job.language);
  member("source", handover.job.source);
  member("output", handover.job.output);
  member("dependency_file", handover.job.dependency_file);
  member("scheduler", handover.job.chain.scheduler);
  member("overlap", handover.job.overlap);
  member("length", handover.length);
  member("need", handover.need.bytes);
  member("is_estimate", handover.need.is_estimate);
  member("budget_kind", handover.budget.kind);
  member("budget", handover.budget.bytes);
  member("run", handover.run);
  member("directory", handover.directory);
  member("landmarks", handover.landmarks);
  member("clock", handover.clock);
  member("columns", handover.columns);
  member("file_mask", handover.file_mask);
  member("has_one_stream", handover.has_one_stream);
}

void members_of(Landmark& landmark, const auto& member) {
  member("kind", landmark.kind);
  member("path", landmark.path);
  member("look", landmark.look);
}

void members_of(Handback& handback, const auto& member) {
  member("overlap", handback.overlap);
  member("notes", handback.notes);
  member("node", handback.node);
  member("step", handback.step);
  member("refusal", handback.refusal);
  member("is_node_unfit", handback.is_node_unfit);
  member("start", handback.start);
  member("end", handback.end);
  member("exit_status", handback.outcome.exit_status);
  member("signal", handback.outcome.signal);
  member("cpu_seconds", handback.outcome.cpu_seconds);
  member("peak_memory", handback.outcome.peak_memory);
  member("standard_error", handback.outcome.output);
  member("standard_output", handback.standard_output);
  member("inner_report", handback.inner_report);
  member("landmarks", handback.landmarks);
  member("new_files", handback.new_files);
}

// Both ends are one executable, so a number will do for a name.
template <typename Value>
constexpr bool k_goes_as_number = std::is_enum_v<Value> || std::is_same_v<Value, bool>;

template <typename Value>
void write(JsonWriter& json, Value& value) {
  if constexpr (k_goes_as_number<Value>) {
    json.value(static_cast<int>(value));
  } else if constexpr (requires { json.value(value); }) {
    json.value(value);
  } else if constexpr (std::is_same_v<Value, std::vector<Landmark>>) {
    json.array(
        [&] { std::ranges::for_each(value, [&](Landmark& landmark) { write(json, landmark); }); });
  } else {
    json.object([&] {
      members_of(value, [&](std::string_view name, auto& part) { write(json.key(name), part); });
    });
  }
}

template <typename Value>
void read(JsonReader& json, Value& value) {
  if constexpr (k_goes_as_number<Value>) {
    value = static_cast<Value>(static_cast<int>(json.number()));
  } else if constexpr (requires { read_value(json, value); }) {
    read_value(json, value);
  } else if constexpr (std::is_same_v<Value, std::vector<Landmark>>) {
    json.array([&] { read(json, value.emplace_back()); });
  } else {
    json.object([&](std::string_view key) {
      members_of(value, [&](std::string_view name, auto& part) {
        if (name == key) {
          read(json, part);
        }
      });
    });
  }
}

template <typename Message>
std::string written(Message message) {
  JsonWriter json(0, Masking::none); // it is a command to run, and a compiler's own output
  write(json, message);
  return json.take();
}

template <typename Message>
std::optional<Message> read_whole(std::string_view text) {
  JsonReader json(text);
  Message message;
  read(json, message);
  return json.ok() ? std::optional(std::move(message)) : std::nullopt;
}

} // namespace

std::string text_of(const Handover& handover) {
  return written(handover);
}

std::string text_of(const Handback& handback) {
  return written(handback);
}

std::optional<Handover> read_handover(std::string_view text) {
  return read_whole<Handover>(text);
}

std::optional<Handback> read_handback(std::string_view text) {
  return read_whole<Handback>(text);
}

} // namespace flagman
