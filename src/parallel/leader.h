#pragma once

#include "parallel/orders.h"
#include "parallel/share.h"
#include "parallel/world.h"
#include "runtime/executor.h"

namespace sluice::parallel {

// One rank's part of a model, loaded.
struct Member {
  Member(const Graph& graph, World& ranks)
      : whole(graph),
        world(ranks),
        columns(graph, ranks.count()),
        share(graph, columns, ranks.own()) {}

  const Graph& whole;
  World& world;
  Columns columns;
  Share share;
  std::unique_ptr<Executor> executor;  // of the share
};

// For rank 0: an executor of the whole graph, which has every rank do its part. `layouts` has each
// one's. A page that it exports has all their parts.
std::unique_ptr<Executor> make_leader(std::unique_ptr<Member> member,
                                      std::vector<PageLayout> layouts);

// For the others, with an order that the leader gave.
void obey(Member& member, const Message& message);

}  // namespace sluice::parallel
