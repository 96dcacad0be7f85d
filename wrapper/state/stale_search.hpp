// Finds the stale files of a build, or of one link. It changes nothing.
#pragma once

#include "state/made_files.hpp"
#include "state/stale_files.hpp"

namespace flagman {

struct StaleFile {
  enum class Kind : uint8_t {
    object,  // where its command wrote it
    program, // or shared library
    copy,    // of an object, made by the build or by the user
    absent,  // only the library has it, or nothing does
  };

  std::string path;
  Kind kind = Kind::object;
  Record record;
  std::string why;
  std::string library;             // that holds it, if that is where it was found
  bool is_library_derived = false; // it is an archive of recorded objects alone, and no copy
};
using StaleFiles = std::vector<StaleFile>;

class StaleSearch {
public:
  explicit StaleSearch(const Sweep& sweep);
  // For the launch that is about to run the command of `record`.
  StaleSearch(const Sweep& sweep, const Record& record);

  // The newest output of each path, absent ones too. What was made by hand is left out.
  // A build that stops in any case can afford to make more files again.
  StaleFiles in_build(bool is_stopping = false);
  // The objects that a link of these files takes in, also through archives and shared libraries.
  StaleFiles among(const Words& inputs);
  // The same for the link that is about to run, whatever variant they were made for.
  StaleFiles in_link(const Words& inputs);
  // The inputs of each program and shared library that the build has linked through flagman.
  std::map<std::string, Words> links();
  // What a build without flagman has written over. Nothing if no rule is lost by that.
  // `last_recording` is when `flagman record` last ended, or else 0.
  StaleFiles replaced(double last_recording);
  // Those that were linked before the rules asked for a stamp.
  Words unstamped_links();

private:
  Freshness::Shell shell_for(const Record& record) const;
  bool is_installed(const Record& maker, const std::string& path) const;
  bool is_in_reach(const MadeFile& file) const;
  const std::string& why_stale(const MadeFile& file);
  std::string stale_input_of(const Record& record);
  bool is_to_be_remade(const MadeFile& input, const std::string& read_at);
  std::optional<StaleFile> judge(const std::vector<const MadeFile*>& makers);
  StaleFiles fresh_objects_behind(const std::string& module);
  Words inputs_of(const MadeFile& linked);
  const StaleFiles& look_at(const std::string& path);
  StaleFiles look_into_linked(const MadeFile& library);
  StaleFiles look_into_archive(const std::string& path);
  bool is_original(const std::string& archive, const StaleFile& member) const;
  std::optional<StaleFile> as_replaced(const MadeFile& file);
  StaleFiles replaced_input(const std::string& path);

  const Sweep& m_sweep;
  // Objects of other variants get other variables, unless a link takes them in.
  std::set<std::string> m_variants;
  bool m_is_link = false;
  bool m_is_stopping = false;
  MadeFiles m_made;
  Freshness m_freshness;
  LiveFacts m_facts;
  std::unordered_map<const char*, std::string> m_reasons; // by the record's line
  std::map<std::string, StaleFiles> m_inputs;
};

} // namespace flagman
