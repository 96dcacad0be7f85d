// A makefile may say `ccache gcc`. That cache would answer without flagman, and leave no record. So
// `flagman record` gives make and Ninja a link of the cache's name, which means `flagman ccache`.
#pragma once

#include "support/error.hpp"

namespace flagman {

bool is_linked_cache(std::string_view name);

// Makes a link below `links` for each cache on PATH. Returns their directories, each with a colon.
Result<std::string> link_caches(const std::string& links);

// `words` start with the link's name. This process becomes the real cache unless they are a plain
// call of a compiler, which is all that a chain can stand for.
Status leave_other_calls_to_cache(const Words& words);

} // namespace flagman
