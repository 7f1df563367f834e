#include "base/utf8.h"

#include "base/file.h"
#include "support/files.h"

namespace sluice {
namespace {

TEST(Document, IsTheSameWithAByteOrderMarkAndCrlf) {
  const TemporaryFolder folder;
  EXPECT_EQ(read_document(folder.write("a.txt", "\xEF\xBB\xBFone\r\ntwo\r\n")), "one\ntwo\n");
  EXPECT_EQ(read_document(folder.write("b.txt", "one\rtwo\r")), "one\rtwo\r");
}

TEST(Document, ThatIsNotUtf8IsNamed) {
  const TemporaryFolder folder;
  const auto path = folder.write("latin.txt", "caf\xE9");
  EXPECT_THAT([&] { read_document(path); },
              fails_with("latin.txt is not UTF-8 text. Save it as UTF-8"));
}

TEST(File, OverItsLimitOrMissingIsRefused) {
  const TemporaryFolder folder;
  const auto path = folder.write("a.txt", "12345");
  EXPECT_EQ(read_file(path, 5), "12345");
  EXPECT_THAT([&] { read_file(path, 4); }, fails_with("larger than the limit of 4 bytes"));
  EXPECT_THAT([&] { read_file(folder.path() / "b", 4); }, fails_with("No such file"));
  EXPECT_THAT([&] { read_file(folder.path(), 4); }, fails_with("Is a directory"));
}

}  // namespace
}  // namespace sluice
