// The GPU code inside a program, and the GPU inside this machine.
#pragma once

#include "support/text.hpp"

namespace flagman {

// The targets that an ELF file holds code for, sorted: "sm_80" for machine code, "compute_80" for
// PTX, "gfx90a:xnack+" for HIP. None for a file without any, or whose HIP code is compressed.
Words device_targets_in(const std::string& path);

// A device link leaves only machine code, but a program also keeps its relocatable objects. The
// driver links those anew when it loads them, provided that every one has code for the GPU.
bool driver_can_relink(const std::string& path, std::string_view gpu);

// Whether a GPU such as "sm_86" or "gfx90a" can run code for that target.
bool runs_on(std::string_view target, std::string_view gpu);
// Whether the target is for that GPU's vendor at all.
bool is_for_vendor_of(std::string_view target, std::string_view gpu);

// The kinds of GPU that this node has, as nvidia-smi and AMD's kernel driver tell.
Words local_gpus();

} // namespace flagman
