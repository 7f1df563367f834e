#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/page_pool.h"

namespace sluice {

// How far a sequence has been read.
struct Extent {
  size_t tokens = 0;  // that have entered the first layer
  size_t exact = 0;   // the first of them, which went through every layer before any was dropped

  bool operator==(const Extent&) const = default;
};

// Whether some layer folds its rows into a state, from which none can be taken out again.
bool absorbs_rows(const Graph& graph);

// The tokens that one sequence has in the cache, and their pages. It may share whole pages with
// others, but a page that is still being filled is its own, and so is a recurrent state.
//
// Each layer's pages are a track. Further tracks hold the rows that wait at the `cut`, the first
// drop layer. Those too have one page for each block of tokens.
//
// A function that makes rows takes their pages, and the caller must then run them.
class Sequence {
 public:
  Sequence(const Graph& graph, PagePool& pool)
      : graph_(graph),
        pool_(pool),
        tracks_(graph.layers.size() + pool.layout().held_pages_a_block()) {}
  Sequence(const Sequence&) = delete;
  Sequence& operator=(const Sequence&) = delete;
  ~Sequence() { clear(); }

  const Graph& graph() const { return graph_; }
  const std::vector<Token>& tokens() const { return tokens_; }
  Extent extent() const { return {tokens_.size(), exact_}; }
  const PageTable& table(size_t track) const { return tracks_[track].table; }
  size_t slots(size_t layer) const { return tracks_[layer].slots; }

  size_t pages_to_extend(LayerRange layers, size_t rows) const;
  size_t pages_to_hold(size_t rows) const;

  // Rows for more tokens, through every layer.
  RowGroup extend(std::span<const Token> tokens, size_t logit_rows);

  // The same for tokens of an answer, each with its logits.
  RowGroup answer(std::span<const Token> tokens, bool picks = true);

  // As extend(), up to the cut's cache write, after which they are held.
  RowGroup extend_to_cut(std::span<const Token> tokens);
  HeldRow held(size_t position) const;
  void release_held();

  // The earliest held rows, through the rest of the layers.
  RowGroup catch_up(size_t rows);

  // Gives the group's rows the next slots of these layers.
  void place(RowGroup& group, LayerRange layers);

  // Lets go of the pages that no later row needs.
  void slide_windows();

  // Becomes a sequence of `tokens`, which `tables` already hold, and takes its own share of them. A
  // track with no table stays as it is; `is_exact` says that no layer does.
  void jump(std::span<const Token> tokens, std::vector<std::optional<PageTable>> tables,
            bool is_exact);

  // Becomes a second sequence that can go on from where `other` is.
  void fork(const Sequence& other);
  size_t pages_to_fork() const;
  void swap(Sequence& other) noexcept;

  // Forgets tokens that went through every layer, and whose pages nothing shares. False, with no
  // change, if a state has absorbed them or a window has lost what came before them.
  bool drop_last(size_t count);

  void clear();

 private:
  struct Track {
    PageTable table;
    size_t slots = 0;
  };

  std::span<Track> held_tracks() { return std::span(tracks_).subspan(graph_.layers.size()); }
  RowGroup rows_for(std::span<const Token> tokens);
  bool is_being_written(size_t layer, size_t index) const;
  void slide(Track& track, size_t first_block);
  void release(Track& track);

  const Graph& graph_;
  PagePool& pool_;
  std::vector<Token> tokens_;
  size_t exact_ = 0;
  std::vector<Track> tracks_;
};

}  // namespace sluice
