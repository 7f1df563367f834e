#pragma once

#include "server/wire.h"

namespace sluice::server {

// For the APIs whose one answer is a list of blocks, each opened, extended and closed in turn.
class BlockReply : public WireReply {
 public:
  using WireReply::WireReply;

  void on_delta(const Delta& delta) final;

 protected:
  struct Block {
    enum class Kind : uint8_t { thinking, text, call };

    Kind kind;
    std::string tool;  // of a call
    std::string text;  // so far; for a call, its arguments
  };

  virtual void open(const Block& block) = 0;
  virtual void extend(const Block& block, const std::string& more) = 0;
  virtual void close(const Block& block, bool is_cut_off) = 0;

  // These hold once the last delta has come.
  Ending ending() const { return ending_; }
  const std::string& stop_string() const { return stop_string_; }
  size_t thinking_tokens() const { return thinking_tokens_; }

 private:
  void add(Block::Kind kind, const std::string& text, const std::string& tool = "");
  void close_block(bool is_cut_off = false);

  std::optional<Block> block_;
  Ending ending_ = Ending::stop;
  std::string stop_string_;
  size_t tokens_ = 0;
  size_t thinking_tokens_ = 0;
};

}  // namespace sluice::server
