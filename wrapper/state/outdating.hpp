// Has a build tool make a file again.
#pragma once

#include "state/record.hpp"

namespace flagman {

// Whether a compiler can make it again from a source, unlike a program or a library.
bool is_object(const RecordedOutput& output);

// Whether the compile also wrote Fortran modules that the build tool would leave as they are.
bool writes_modules(const Record& record);

bool is_dated_back(const std::string& path);
// Dates a file 1970. False if it was so already.
bool date_back(const std::string& path);

// Removes an object with what was made along with it. One whose source is gone is only dated back,
// since nothing may be able to make it again.
bool remove_object(const std::string& path, const Record& record);

} // namespace flagman
