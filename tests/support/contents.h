// The bytes of a file.
#ifndef TERN_TESTS_SUPPORT_CONTENTS_H
#define TERN_TESTS_SUPPORT_CONTENTS_H

#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>

inline std::string contents(const std::string &path)
{
    std::ifstream file(path, std::ios::binary);
    if (!file)
        throw std::runtime_error("cannot open " + path);
    std::ostringstream text;
    text << file.rdbuf();
    return text.str();
}

#endif
