#include "text/detokenizer.h"

#include <nlohmann/json.hpp>

#include "formats/json.h"
#include "text/small_tokenizers.h"
#include "text/spelling.h"

namespace sluice {
namespace {

class Detokenizing : public testing::Test {
 protected:
  Token byte(unsigned char value) const { return *tokenizer.find(spell_byte_token(value)); }

  const Tokenizer tokenizer = small_tokenizer("llama2");
  Detokenizer detokenizer{tokenizer, true};
};

TEST_F(Detokenizing, HoldsACharacterUntilItIsWhole) {
  EXPECT_EQ(detokenizer.push(byte(0xE8)), "");
  EXPECT_EQ(detokenizer.push(byte(0xAA)), "");
  EXPECT_EQ(detokenizer.push(byte(0x9E)), "語");
  EXPECT_EQ(detokenizer.push(byte(0xFF)), "\uFFFD");
  EXPECT_EQ(detokenizer.push(byte(0xE8)), "");
  EXPECT_EQ(detokenizer.finish(), "\uFFFD");
}

TEST_F(Detokenizing, ReplacesInvalidBytesAsPythonDoes) {
  for (const Json& item : read_json(test_data("tokenizers/invalid_bytes.json"))) {
    std::string text;
    for (const Json& value : item[0]) text += detokenizer.push(byte(value));
    EXPECT_EQ(text + detokenizer.finish(), item[1].get<std::string>()) << item[0].dump();
  }
}

TEST_F(Detokenizing, StripsOnlyTheSpaceThatStartsAText) {
  const Token the = *tokenizer.find("▁the");
  EXPECT_EQ(detokenizer.push(*tokenizer.find("<s>")), "");
  EXPECT_EQ(detokenizer.push(the), "the");
  EXPECT_EQ(detokenizer.push(the), " the");
  EXPECT_EQ(Detokenizer(tokenizer, false).push(the), " the");
}

}  // namespace
}  // namespace sluice
