#include "planning/command/long_command.hpp"

#include "planning/command/dialects.hpp"

namespace flagman {

size_t command_length(std::span<const std::string> words) {
  size_t length = 0;
  for (const std::string& word : words) {
    length += word.size() + 3; // a space and a pair of quotes
  }
  return length;
}

void shorten(Job& job, const std::string& path) {
  if (command_length(job.words) <= k_long_command) {
    return;
  }
  const DialectTraits& traits = traits_of(job.dialect);
  // MPI and Cray wrappers look for these to tell a compile from a link, and do not read the file.
  job.launch_words = {job.words.front(), std::string(traits.response_file) + path};
  for (const char* stage : {"-c", "-E", "-S", "-M"}) {
    if (has(job.words, stage)) {
      job.launch_words.emplace_back(stage);
    }
  }
  job.files.push_back(
      {path, response_file_text(std::span(job.words).subspan(1), traits.response_file_syntax)});
}

} // namespace flagman
