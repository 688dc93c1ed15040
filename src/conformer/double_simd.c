#define CONFORMER_DOUBLE
#include "conformer/job_cpu.h"

cpu_job *const SIMD_NAME(tern_double_job) = run_on_cpu;
