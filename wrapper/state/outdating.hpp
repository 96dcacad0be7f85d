// Has a build tool make a file again.
#pragma once

#include "state/record.hpp"

namespace flagman {

// In seconds since the epoch, for a file that is to be made again. Ninja takes 0 for a missing one.
constexpr int k_outdated_time = 1;

// Whether a compiler can make it again from a source, unlike a program or a library.
bool is_object(const RecordedOutput& output);

// Whether it is an output that people can edit, as that of -S or -E is.
bool is_text_output(const std::string& path);

// libtool's makefiles go by a file that stands for the real one: x.lo for x.o and .libs/x.o,
// libx.la for .libs/libx.so.1 and .libs/libx.a, and a script for a program. Empty when there is
// none.
std::string libtool_target_of(const std::string& path);

// Dates a file 1970. False if it was so already.
bool date_back(const std::string& path);
// False if it is gone already, or is another user's.
bool remove_output(const std::string& path);

// Removes an object with what was made along with it. One whose source is gone is only dated back,
// since nothing may be able to make it again.
bool remove_object(const std::string& path, const Record& record);

} // namespace flagman
