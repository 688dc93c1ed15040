#include <tern/core.h>

const char *tern_status_string(tern_status status)
{
    switch (status) {
    case TERN_OK:
        return "success";
    case TERN_ERR_ARGUMENT:
        return "invalid argument";
    case TERN_ERR_MEMORY:
        return "out of memory";
    case TERN_ERR_DEVICE:
        return "GPU error";
    case TERN_ERR_NO_CUDA:
        return "built without CUDA";
    case TERN_ERR_IO:
        return "input or output error";
    case TERN_ERR_FORMAT:
        return "damaged file";
    case TERN_ERR_UNSUPPORTED:
        return "not implemented";
    case TERN_ERR_OVERFLOW:
        return "pair list overflow";
    case TERN_ERR_UNSTABLE:
        return "unstable system";
    }
    return "unknown status";
}

const char *tern_version(void)
{
    return TERN_VERSION;
}
