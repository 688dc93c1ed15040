// libFuzzer's entry. A program called fuzz_EXT reads files with that extension, and first puts
// sound ones into the folder that is its last argument. It runs from the top folder.
#include "fuzz/readers.h"

namespace
{
std::string kind;
}

extern "C" int LLVMFuzzerInitialize(int *count, char ***words)
{
    const std::string program = (*words)[0], last = (*words)[*count - 1];
    kind = program.substr(program.rfind('_') + 1);
    if (!std::filesystem::is_directory(last))
        return 0;
    int number = 0;
    for (const std::string &bytes : sound_files(kind))
        std::ofstream(last + "/sound" + std::to_string(number++), std::ios::binary) << bytes;
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static Readers readers;
    readers.read(kind, std::string(reinterpret_cast<const char *>(bytes), size));
    return 0;
}
