// Backups, and failures to create and write files.
#include <csignal>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fileio/files.h"

namespace
{

namespace fs = std::filesystem;

class Output : public FileTest
{
protected:
    // Returns the backup's path, or nothing.
    std::string write(const std::string &name, const std::string &text)
    {
        file.out();
        ok(tern_output_check(ctx, name.c_str()));
        ok(tern_output_open(ctx, name.c_str(), file.out()));
        ok(tern_output_write(file, text.data(), text.size()));
        const char *backup = tern_output_backup(file);
        return backup ? backup : "";
    }
    long file_count() const
    {
        return std::distance(fs::directory_iterator(folder), fs::directory_iterator());
    }
};

TEST_F(Output, KeepsEveryEarlierFile)
{
    EXPECT_EQ(write(path("md.log"), "0"), "");
    const auto backup = [&](int n) { return path("#md.log." + std::to_string(n) + "#"); };
    for (int n = 1; n <= 120; n++)
        ASSERT_EQ(write(path("md.log"), std::to_string(n)), backup(n));
    for (int n = 1; n <= 120; n++)
        EXPECT_EQ(contents(backup(n)), std::to_string(n - 1));
    EXPECT_EQ(contents(path("md.log")), "120");
    EXPECT_EQ(file_count(), 121);
}

TEST_F(Output, TakesTheLowestNameThatNothingHas)
{
    store(path("a"), "old");
    fs::create_directory(path("#a.1#"));
    fs::create_symlink("nowhere", path("#a.2#"));
    store(path("#a.4#"), "older");
    EXPECT_EQ(write(path("a"), "new"), path("#a.3#"));
    EXPECT_EQ(contents(path("#a.3#")), "old");
    EXPECT_EQ(contents(path("#a.4#")), "older");
}

TEST_F(Output, SetsALinkAsideAndLeavesItsTarget)
{
    store(path("target"), "old");
    fs::create_symlink("target", path("link"));
    fs::create_symlink("nowhere", path("dangling"));
    EXPECT_EQ(write(path("link"), "new"), path("#link.1#"));
    EXPECT_EQ(write(path("dangling"), "new"), path("#dangling.1#"));
    EXPECT_EQ(contents(path("target")), "old");
    EXPECT_FALSE(fs::exists(path("nowhere")));
}

TEST_F(Output, WritesIntoAPipe)
{
    ASSERT_EQ(mkfifo(path("pipe").c_str(), 0600), 0);
    const int reader = open(path("pipe").c_str(), O_RDONLY | O_NONBLOCK);
    EXPECT_EQ(write(path("pipe"), "text"), "");
    char text[8] = "";
    EXPECT_EQ(read(reader, text, 7), 4);
    EXPECT_STREQ(text, "text");
    close(reader);
    EXPECT_EQ(file_count(), 1);
}

TEST_F(Output, AppendsToADescriptor)
{
    store(path("log"), "old ");
    const int descriptor = open(path("log").c_str(), O_WRONLY | O_APPEND);
    EXPECT_EQ(write("/dev/fd/" + std::to_string(descriptor), "new"), "");
    close(descriptor);
    EXPECT_EQ(contents(path("log")), "old new");
}

TEST_F(Output, ChecksWithoutChangingAnything)
{
    store(path("old"), "text");
    ok(tern_output_check(ctx, path("old").c_str()));
    ok(tern_output_check(ctx, path("new").c_str()));
    EXPECT_EQ(file_count(), 1);
    EXPECT_EQ(contents(path("old")), "text");
}

TEST_F(Output, CheckAndOpenRejectTheSamePaths)
{
    // This name is as long as names can be, so that of its backup is too long.
    const std::string longest = path(std::string(pathconf(folder.c_str(), _PC_NAME_MAX), 'a'));
    store(longest, "text");
    for (const std::string &name :
         {folder, path("missing/a"), path("missing/"), longest + "/a", longest + "a", longest}) {
        EXPECT_EQ(tern_output_check(ctx, name.c_str()), TERN_ERR_IO) << name;
        EXPECT_TRUE(says(name));
        EXPECT_EQ(tern_output_open(ctx, name.c_str(), file.out()), TERN_ERR_IO) << name;
        EXPECT_TRUE(says(name));
    }
    EXPECT_EQ(contents(longest), "text");
    EXPECT_EQ(file_count(), 1);
    EXPECT_EQ(tern_output_check(ctx, ""), TERN_ERR_ARGUMENT);
    EXPECT_EQ(tern_output_open(ctx, nullptr, file.out()), TERN_ERR_ARGUMENT);
    EXPECT_EQ(tern_output_close(nullptr), TERN_OK);
}

TEST_F(Output, KeepsWholeRecordsWhenSpaceRunsOut)
{
    write(path("a"), "first ");
    rlimit before;
    ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
    const rlimit tight = {10, before.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &tight), 0);
    const tern_status status = tern_output_write(file, "second ", 7);
    setrlimit(RLIMIT_FSIZE, &before);
    std::signal(SIGXFSZ, handler);
    EXPECT_EQ(status, TERN_ERR_IO);
    EXPECT_TRUE(says("cannot write " + path("a")));
    ok(tern_output_write(file, "third", 5));
    EXPECT_EQ(contents(path("a")), "first third");
}

} // namespace
