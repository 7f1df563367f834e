#include "parallel/leader.h"

#include <numeric>

#include "base/buffer.h"
#include "parallel/wire.h"

namespace sluice::parallel {
namespace {

// Values of which each rank has some columns: so many rows, of which a column has `unit` values.
struct Sheet {
  const Split* columns;
  size_t rows;
  size_t unit;
};

class Leader final : public Executor {
 public:
  Leader(std::unique_ptr<Member> member, std::vector<PageLayout> layouts)
      : member_(std::move(member)),
        world_(member_->world),
        own_(*member_->executor),
        layouts_(std::move(layouts)),
        layout_(layouts_[0]) {
    size_t bytes = 0;
    for (const PageLayout& layout : layouts_) {
      layout_.cover(layout);
      bytes += layout.bytes;
    }
    layout_.bytes = bytes;
  }

  std::span<const float> run(const Batch& batch) override {
    Sheet logits{&member_->columns.computed.back(), 0, 1};
    std::vector<Sheet> weighed;
    for (const RowGroup& group : batch.groups) {
      invariant(group.glimpse != Glimpse::attention, "ranks are asked for their mean attention");
      logits.rows += group.logit_rows;
      if (!group.weighed) continue;
      const size_t layer = member_->whole.nodes[group.end - 1].layer.value();
      weighed.push_back({&member_->columns.heads[layer].value().members, group.rows(),
                         group.layers[layer].table.end()});
    }
    in_step([&] {
      const Batch translated = member_->share.translated(batch);
      give_order(world_, Order::run, Packer(translated).bytes);
      collect({&logits, 1}, own_.run(translated), logits_);
      collect(weighed, own_.attention_shares(), shares_);
    });
    return logits_;
  }

  std::span<const float> attention_shares() const override { return shares_; }
  std::span<const std::vector<float>> glimpses() const override { return own_.glimpses(); }
  const PageLayout& layout() const override { return layout_; }

  void fill_page(size_t layer, PageId page, std::span<const float> slots) override {
    std::vector<std::string> orders(world_.count());
    for (size_t rank = 0; rank < orders.size(); ++rank)
      orders[rank] = Packer(layer, page, slots_of(rank, layer, slots)).bytes;
    in_step([&] {
      give_orders(world_, Order::fill_page,
                  std::vector<std::string_view>(orders.begin(), orders.end()));
      obey(*member_, {Order::fill_page, orders[0]});
    });
  }

  void copy_page(PageId from, PageId to) override {
    in_step([&] {
      give_order(world_, Order::copy_page, Packer(from, to).bytes);
      own_.copy_page(from, to);
    });
  }

  void release_pages(PageId first) override {
    in_step([&] {
      give_order(world_, Order::release_pages, Packer(first).bytes);
      own_.release_pages(first);
    });
  }

  void export_page(PageId page, std::span<std::byte> into) const override {
    Ranks::Incoming incoming;
    for (size_t rank = 1; rank < world_.count(); ++rank)
      incoming.push_back({rank, part_of(into, rank)});
    in_step([&] {
      give_order(world_, Order::export_page, Packer(page).bytes);
      own_.export_page(page, part_of(into, 0));
      world_.exchange({}, incoming);
    });
  }

  void import_page(PageId page, std::span<const std::byte> from) override {
    Ranks::Outgoing outgoing;
    for (size_t rank = 1; rank < world_.count(); ++rank)
      outgoing.push_back({rank, part_of(from, rank)});
    in_step([&] {
      give_order(world_, Order::import_page, Packer(page).bytes);
      world_.exchange(outgoing, {});
      own_.import_page(page, part_of(from, 0));
    });
  }

 private:
  // The others would wait for ever for the rest of what we began.
  template <class Work>
  void in_step(const Work& work) const {
    try {
      work();
    } catch (const std::exception& error) {
      world_.abandon(error.what());
      throw;
    }
  }

  template <class Byte>
  std::span<Byte> part_of(std::span<Byte> page, size_t rank) const {
    for (size_t earlier = 0; earlier < rank; ++earlier)
      page = page.subspan(layouts_[earlier].bytes);
    return page.first(layouts_[rank].bytes);
  }

  std::vector<float> slots_of(size_t rank, size_t layer, std::span<const float> slots) const {
    const KvShape& shape = member_->whole.layers[layer].cache;
    std::vector<float> own;
    for (size_t at = 0; at < slots.size(); at += shape.heads * shape.head_dim) {
      const Run heads = member_->columns.heads[layer].value().heads[rank][0];
      const auto values =
          slots.subspan(at + heads.first * shape.head_dim, heads.count * shape.head_dim);
      own.insert(own.end(), values.begin(), values.end());
    }
    return own;
  }

  // Receives the other ranks' parts of the sheets, and puts every column in its place.
  void collect(std::span<const Sheet> sheets, std::span<const float> own, std::vector<float>& all) {
    std::vector<size_t> sizes(world_.count());
    for (const auto& [columns, rows, unit] : sheets) {
      for (size_t rank = 0; rank < sizes.size(); ++rank)
        sizes[rank] += rows * size_of((*columns)[rank]) * unit;
    }
    all.resize(std::reduce(sizes.begin(), sizes.end()));
    arrived_.reserve((all.size() - sizes[0]) * sizeof(float));
    std::vector<const float*> parts = {own.data()};
    Ranks::Incoming incoming;
    for (size_t rank = 1, at = 0; rank < sizes.size(); at += sizes[rank++]) {
      parts.push_back(arrived_.floats() + at);
      incoming.push_back(
          {rank, std::as_writable_bytes(std::span(arrived_.floats() + at, sizes[rank]))});
    }
    world_.exchange({}, incoming);

    // Ranks have rising columns, so a row is their parts one after another.
    float* to = all.data();
    for (const auto& [columns, rows, unit] : sheets) {
      for (size_t i = 0; i < rows * parts.size(); ++i) {
        const size_t rank = i % parts.size();
        const size_t count = size_of((*columns)[rank]) * unit;
        to = std::copy_n(parts[rank], count, to);
        parts[rank] += count;
      }
    }
  }

  std::unique_ptr<Member> member_;
  World& world_;
  Executor& own_;
  std::vector<PageLayout> layouts_;
  PageLayout layout_;
  Buffer arrived_;
  std::vector<float> logits_;
  std::vector<float> shares_;
};

}  // namespace

std::unique_ptr<Executor> make_leader(std::unique_ptr<Member> member,
                                      std::vector<PageLayout> layouts) {
  return std::make_unique<Leader>(std::move(member), std::move(layouts));
}

void obey(Member& member, const Message& message) {
  Executor& executor = *member.executor;
  Unpacker fields(message.bytes);
  if (message.order == Order::run) {
    const auto logits = std::as_bytes(executor.run(fields.take<Batch>()));
    member.world.exchange({{0, logits}, {0, std::as_bytes(executor.attention_shares())}}, {});
  } else if (message.order == Order::fill_page) {
    const auto layer = fields.take<size_t>();
    const auto page = fields.take<PageId>();
    executor.fill_page(layer, page, fields.take<std::vector<float>>());
  } else if (message.order == Order::copy_page) {
    const auto from = fields.take<PageId>();
    executor.copy_page(from, fields.take<PageId>());
  } else if (message.order == Order::release_pages) {
    executor.release_pages(fields.take<PageId>());
  } else if (message.order == Order::export_page) {
    std::vector<std::byte> page(executor.layout().bytes);
    executor.export_page(fields.take<PageId>(), page);
    member.world.exchange({{0, page}}, {});
  } else {
    invariant(message.order == Order::import_page, "a rank has an order that it does not know");
    std::vector<std::byte> page(executor.layout().bytes);
    member.world.exchange({}, {{0, page}});
    executor.import_page(fields.take<PageId>(), page);
  }
}

}  // namespace sluice::parallel
