#include "base/buffer.h"

#include <sys/mman.h>

#include <cstring>
#include <new>

#include "base/error.h"
#include "base/sizes.h"

namespace sluice {
namespace {

constexpr size_t huge_page_bytes = size_t{2} << 20;
constexpr std::align_val_t cache_line{64};

std::byte* allocate(size_t size) {
  if (size < huge_page_bytes) {
    return static_cast<std::byte*>(std::memset(operator new(size, cache_line), 0, size));
  }
  void* bytes = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (bytes == MAP_FAILED) {
    fail("The system refused {} of memory. Try a smaller --context, --quant or model.",
         human_bytes(size));
  }
  madvise(bytes, size, MADV_HUGEPAGE);
  return static_cast<std::byte*>(bytes);
}

}  // namespace

Buffer::Buffer(size_t size) : bytes_(allocate(size), Release{size}) {}

// The system would fill a part of a huge page in again.
void Buffer::release_from(size_t offset) {
  const auto start = reinterpret_cast<uintptr_t>(data());
  const size_t first = ceil_div(start + offset, huge_page_bytes) * huge_page_bytes - start;
  if (size() >= huge_page_bytes && first < size())
    madvise(data() + first, size() - first, MADV_DONTNEED);
}

void Buffer::Release::operator()(std::byte* bytes) const {
  if (size < huge_page_bytes) {
    operator delete(bytes, cache_line);
  } else {
    munmap(bytes, size);
  }
}

}  // namespace sluice
