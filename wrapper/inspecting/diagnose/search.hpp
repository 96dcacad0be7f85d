// Looks on this machine for what a failure lacked, and makes the diagnosis exact with it.
//
// Files are only read. Nothing that a log or a record names is ever run.
#pragma once

#include "inspecting/diagnose/search_paths.hpp"

namespace flagman {

struct Surroundings {
  Variables recorded;  // the variables of the failed command
  std::string gpu;     // of the machine's profile, such as "sm_80"; empty to ask this node
  std::string program; // that failed to start, if the user has named it
  Words directories;   // where a program that the log names may lie
};

// Adds sentences to `diagnosis.checked`, and where they settle the cure, replaces its fix and rule.
void search_machine(Diagnosis& diagnosis, const Surroundings& surroundings);

// The diagnosis of a program that holds no code for the machine's GPU; nothing if it does, or if
// there is no GPU to compare with.
std::optional<Diagnosis> check_device_code(const std::string& program, std::string_view gpu,
                                           const FailureKind& kind);

// One for each kind of Look.
void search_for_symbol(Diagnosis& diagnosis, const SearchPaths& paths);
void search_for_header(Diagnosis& diagnosis, const SearchPaths& paths);
void search_for_module(Diagnosis& diagnosis, const SearchPaths& paths);
void search_for_library(Diagnosis& diagnosis, const SearchPaths& paths);
void search_as_loader(Diagnosis& diagnosis, const SearchPaths& paths, const Words& programs);
void search_for_device_code(Diagnosis& diagnosis, const Words& programs, std::string_view gpu);

// A rule that adds `options` to each command of that step, so that it finds `file`.
std::string rule_that_adds(const Words& options, std::string_view step, std::string_view file);

// How many finds of one search are listed.
constexpr size_t k_max_finds = 3;

} // namespace flagman
