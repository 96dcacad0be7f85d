// The dates by which a search steers make, and an archiver.
#pragma once

#include "support/error.hpp"

#include <set>

namespace flagman {

// In seconds since the epoch; 0 for a file that is missing.
double date_of(const std::string& path);

// Changes when a file below `directory` is written, made or removed.
uint64_t dates_in(const std::string& directory);

// Another name of the file keeps its date, since that may be the user's copy.
Status redate(const std::string& path, int date);

// Dates an archive 1970, and those of its members that have these names. `ar u`, and make's
// archive(member), go by a member's date.
Status outdate_archive(const std::string& path, const std::set<std::string_view>& names);

} // namespace flagman
