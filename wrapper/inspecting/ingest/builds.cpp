#include "inspecting/ingest/builds.hpp"

#include "support/paths.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <chrono>
#include <set>

namespace flagman {
namespace {

constexpr double k_pause_seconds = 5 * 60;

std::vector<Build> builds_in(const Past& past) {
  std::vector<Build> builds;
  std::set<size_t> with_work;
  std::map<std::string, size_t> by_run; // the empty name leads to the typed commands of late
  std::vector<size_t> last_build(past.outputs(), SIZE_MAX);
  Record record;
  for (const Past::Entry& entry : past.entries()) {
    if (!parse_record(entry.line, record)) {
      continue;
    }
    if (const auto typed = by_run.find(""); typed != by_run.end()) {
      const bool has_paused = entry.start > builds[typed->second].end + k_pause_seconds;
      const bool is_overtaken = typed->second + 1 != builds.size();
      if (has_paused || is_overtaken || last_build[entry.output] == typed->second) {
        by_run.erase(typed);
      }
    }
    const size_t index = by_run.try_emplace(record.freshness.run, builds.size()).first->second;
    if (index == builds.size()) {
      builds.push_back({.start = entry.start});
    }
    if (record.step != Step::preprocess || record.failed()) {
      with_work.insert(index);
    }
    builds[index].entries.push_back(entry);
    builds[index].end = std::max(builds[index].end, record.start + record.wall_seconds);
    last_build[entry.output] = index;
  }
  // A run that only preprocesses, as `make depend` does, belongs to the build after it.
  for (size_t index = 0; index + 1 < builds.size(); ++index) {
    if (!with_work.contains(index)) {
      std::vector<Past::Entry>& next = builds[index + 1].entries;
      next.insert(next.begin(), builds[index].entries.begin(), builds[index].entries.end());
      builds[index].entries.clear();
    }
  }
  if (builds.size() > 1 && !with_work.empty() && !with_work.contains(builds.size() - 1)) {
    builds.pop_back();
  }
  std::erase_if(builds, [](const Build& build) { return build.entries.empty(); });
  return builds;
}

bool is_date(std::string_view text) {
  if (!glob_matches("[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]", text)) {
    return false;
  }
  const auto number = [&](size_t at, size_t digits) {
    return std::stoi(std::string(text.substr(at, digits)));
  };
  return (std::chrono::year(number(0, 4)) / number(5, 2) / number(8, 2)).ok();
}

} // namespace

Result<Builds> Builds::read(const std::string& journal) {
  if (!is_directory(journal)) {
    return fail("{} is a file, and only a build's directory has a history", journal);
  }
  Builds builds = {.past = TRY(Past::read(journal))};
  builds.all = builds_in(builds.past);
  if (builds.all.empty()) {
    return fail("{} holds no whole record", journal);
  }
  for (Build& build : builds.all) {
    build.is_timed = build.start > builds.past.timed_from();
  }
  while (builds.first_whole + 1 < builds.all.size() &&
         builds.all[builds.first_whole].end < builds.past.whole_from()) {
    ++builds.first_whole;
  }
  return builds;
}

Result<size_t> Builds::find(std::string_view moment, std::string_view directory) const {
  const size_t count = all.size() - first_whole;
  size_t ago = 0;
  if (is_date(moment)) {
    const auto is_later = [&](const Build& build) {
      return local_time(build.start).substr(0, moment.size()) > moment;
    };
    ago = static_cast<size_t>(std::ranges::count_if(all, is_later));
  } else if (!llvm::to_integer(moment, ago, 10)) {
    return fail("@{} is neither a number of builds, as in @1, nor a day, as in @2026-12-01",
                moment);
  }
  if (ago >= count) {
    return fail("{0} has no build @{1}: its history goes back to {0}@{2}, of {3}", directory,
                moment, count - 1, local_time(all[first_whole].start));
  }
  return all.size() - 1 - ago;
}

std::vector<Past::Entry> Builds::state_after(size_t index) const {
  std::vector<Past::Entry> newest(past.outputs());
  for (const Build& build : std::span(all).first(index + 1)) {
    for (const Past::Entry& entry : build.entries) {
      if (entry.start >= newest[entry.output].start) {
        newest[entry.output] = entry;
      }
    }
  }
  std::erase_if(newest, [](const Past::Entry& entry) { return entry.line.empty(); });
  std::ranges::sort(newest, {},
                    [](const Past::Entry& entry) { return std::pair(entry.start, entry.output); });
  return newest;
}

std::optional<NamedMoment> NamedMoment::in(const std::string& name) {
  const auto [directory, moment] = llvm::StringRef(name).rsplit('@');
  if (moment.empty() || moment.contains('/') || file_status(name)) {
    return std::nullopt;
  }
  NamedMoment named = {directory.empty() ? "." : directory.str(), moment.str()};
  return file_status(named.directory) ? std::optional(named) : std::nullopt;
}

} // namespace flagman
