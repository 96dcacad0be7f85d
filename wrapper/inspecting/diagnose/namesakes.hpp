// Tells the header that a compile lacks from another package's file of the same name.
#pragma once

#include <string>

namespace flagman {

// `directory` holds `header`, and lies `depth` folders below an include directory. Some such
// folders are meant for -I, as hdf5/serial is. Others are a part of their headers' names, as in
// <hwloc/nvml.h> and <linux/time.h>, and what they hold is a namesake.
bool is_namesake(const std::string& header, const std::string& directory, int depth);

} // namespace flagman
