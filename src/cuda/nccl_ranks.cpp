// Compiled, never run. A module of its own, so that one GPU needs no NCCL.

#include <nccl.h>

#include <stdexcept>

#include "cuda/gpu.h"

namespace sluice::cuda {
namespace {

void check(ncclResult_t status) {
  if (status == ncclSuccess) return;
  throw std::runtime_error(std::string("NCCL failed: ") + ncclGetErrorString(status) +
                           ". Each rank needs a GPU of its own. NCCL_DEBUG=WARN says more.");
}

// An exchange only joins the stream, as a kernel does.
class NcclRanks final : public Ranks {
 public:
  NcclRanks(Ranks& hosts, cudaStream_t stream) : hosts_(hosts), stream_(stream) {
    ncclUniqueId id{};
    const auto bytes = std::as_writable_bytes(std::span(&id, 1));
    Outgoing outgoing;
    Incoming incoming;
    if (hosts.own() == 0) {
      check(ncclGetUniqueId(&id));
      for (size_t rank = 1; rank < hosts.count(); ++rank) outgoing.push_back({rank, bytes});
    } else {
      incoming.push_back({0, bytes});
    }
    hosts.exchange(outgoing, incoming);
    ncclComm_t opened = nullptr;
    check(ncclCommInitRank(&opened, static_cast<int>(hosts.count()), id,
                           static_cast<int>(hosts.own())));
    group_.reset(opened);
  }

  size_t own() const override { return hosts_.own(); }
  size_t count() const override { return hosts_.count(); }

  void exchange(const Outgoing& outgoing, const Incoming& incoming) override {
    check(ncclGroupStart());
    for (const auto& parcel : outgoing) post(ncclSend, parcel);
    for (const auto& parcel : incoming) post(ncclRecv, parcel);
    check(ncclGroupEnd());
  }

 private:
  template <class Start, class Byte>
  void post(Start start, const Parcel<Byte>& parcel) {
    if (parcel.bytes.empty()) return;
    check(start(parcel.bytes.data(), parcel.bytes.size(), ncclUint8, static_cast<int>(parcel.rank),
                group_.get(), stream_));
  }

  Ranks& hosts_;
  cudaStream_t stream_;
  // Ending it gently would wait for a rank that may be lost.
  std::unique_ptr<ncclComm, ncclResult_t (*)(ncclComm_t)> group_{nullptr, ncclCommAbort};
};

}  // namespace

extern "C" __attribute__((visibility("default"))) OpenNccl sluice_open_nccl;

Ranks* sluice_open_nccl(Ranks& hosts, void* stream) {
  return new NcclRanks(hosts, static_cast<cudaStream_t>(stream));
}

}  // namespace sluice::cuda
