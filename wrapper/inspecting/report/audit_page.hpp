// An audit as a page: the failure, then the findings, then every command.
#pragma once

#include "inspecting/audit/auditor.hpp"
#include "inspecting/report/page_tables.hpp"

namespace flagman {

class HtmlReport {
public:
  // `where` is the location that findings give this command.
  void add_command(const Record& record, const Location& where,
                   std::span<const AppliedRule> would_apply);
  std::string page(const Report& report);

private:
  size_t add_setting(const Record& record, const Location& where,
                     std::span<const AppliedRule> would_apply);
  void write_rule(JsonWriter& json, const AppliedRule& rule);
  void write_finding(JsonWriter& json, const Finding& finding);
  void write_cause(JsonWriter& json, const Diagnosis& diagnosis);
  void write_location(JsonWriter& json, const Location& location);
  std::span<const size_t> commands_at(const Location& location) const;

  PageTables m_tables;
  ValueTable m_settings;  // all that a command shares with its neighbours
  std::string m_commands; // JSON arrays, separated by commas
  Words m_stems;          // of each command
  double m_first_start = 0;
  // The numbers of the commands, by the hash of each name that a location may have for them.
  std::unordered_map<uint64_t, std::vector<size_t>> m_by_name;
};

} // namespace flagman
