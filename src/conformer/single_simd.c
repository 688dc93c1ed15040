#include "conformer/job_cpu.h"

cpu_job *const SIMD_NAME(tern_single_job) = run_on_cpu;
