#include "server/block_reply.h"

namespace sluice::server {

void BlockReply::on_delta(const Delta& delta) {
  ++tokens_;
  if (!delta.parts.reasoning.empty()) thinking_tokens_ = tokens_;
  add(Block::Kind::thinking, delta.parts.reasoning);
  add(Block::Kind::text, delta.parts.content);
  for (const ToolCall& call : delta.parts.calls) {
    add(Block::Kind::call, call.arguments, call.name);
    close_block();
  }
  if (!delta.ending) return;
  ending_ = *delta.ending;
  stop_string_ = delta.stop_string;
  note_ending(delta);
  close_block(ending_ == Ending::length);
}

void BlockReply::add(Block::Kind kind, const std::string& text, const std::string& tool) {
  if (text.empty()) return;
  if (block_ && block_->kind != kind) close_block();
  if (!block_) open(block_.emplace(Block{kind, tool}));
  block_->text += text;
  extend(*block_, text);
}

void BlockReply::close_block(bool is_cut_off) {
  if (block_) close(*block_, is_cut_off);
  block_.reset();
}

}  // namespace sluice::server
