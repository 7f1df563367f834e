#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>

#include "dataflow/manifest.h"

namespace sluice::dataflow {

struct CardSettings {
  bool is_real = false;  // and not simulated
  bool is_peer = false;  // a GPU is to write to its memory

  std::filesystem::path cache;  // where built simulators are kept; empty for nowhere
  size_t threads = 1;           // for the build
  unsigned stalls = 0;          // the percentage of time for which each stream is shut, at random

  std::function<void(std::string_view)> on_note;
  std::function<void(uint64_t cycles, uint64_t expected)> on_work;
  std::shared_ptr<std::atomic<uint64_t>> cycles;  // if any, it adds those of each launch
};

// A board with a design on it, real or simulated: registers, and a memory for each channel.
class Card {
 public:
  virtual ~Card() = default;

  virtual void write_register(uint32_t address, uint32_t value) = 0;
  virtual uint32_t read_register(uint32_t address) = 0;

  // Where the design finds a channel's memory, and where this process does.
  virtual uint64_t base(size_t channel) = 0;
  virtual std::span<std::byte> memory(size_t channel) = 0;

  // After the host has written some of it, and before it reads what the design has written.
  virtual void send(size_t channel, uint64_t address, size_t bytes) = 0;
  virtual void fetch(size_t channel, uint64_t address, size_t bytes) = 0;

  // Lets a busy design work for a moment. False if it has evidently stopped.
  virtual bool await() = 0;
};

// Fails unless the bytes lie in the memory.
std::span<std::byte> within(std::span<std::byte> memory, uint64_t address, size_t count);

// As the settings say.
std::unique_ptr<Card> open_card(const std::filesystem::path& folder, const Manifest& manifest,
                                const CardSettings& settings);

// What the module for XRT exports. It throws XRT's own exceptions.
using OpenXrtCard = Card*(const char* xclbin, size_t channels, uint64_t channel_bytes,
                          bool is_peer);

}  // namespace sluice::dataflow
