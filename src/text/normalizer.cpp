#include "text/normalizer.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "base/error.h"

namespace sluice {
namespace {

// Copies a text while replacing parts of it, from left to right.
class Rewriter {
 public:
  Rewriter(const MarkedText& source, size_t max_bytes)
      : source_(source), result_{.data = source.data}, max_bytes_(max_bytes) {}

  std::string_view source() const { return source_.text; }

  void replace(ByteRange range, std::string_view content) {
    copy_until(range.begin);
    const size_t begin = result_.text.size();
    result_.text += content;
    if (result_.text.size() > max_bytes_) {
      fail("The tokenizer's normalizer makes text over {} times as long, which is not supported.",
           max_normalizer_growth);
    }
    for (; has_border_before(range.end); ++borders_moved_) {
      border() = borders_moved_ % 2 == 0 ? begin : result_.text.size();
    }
    consumed_ = range.end;
  }

  MarkedText finish() {
    copy_until(source_.text.size());
    return std::move(result_);
  }

 private:
  // The begins and ends of the data ranges form one rising list; this is the next to be moved.
  size_t& border() {
    ByteRange& range = result_.data[borders_moved_ / 2];
    return borders_moved_ % 2 == 0 ? range.begin : range.end;
  }

  bool has_border_before(size_t end) {
    return borders_moved_ < 2 * result_.data.size() && border() < end;
  }

  void copy_until(size_t end) {
    for (; has_border_before(end + 1); ++borders_moved_) {
      border() = result_.text.size() + (border() - consumed_);
    }
    result_.text.append(source_.text, consumed_, end - consumed_);
  }

  const MarkedText& source_;
  MarkedText result_;
  size_t max_bytes_;
  size_t consumed_ = 0;
  size_t borders_moved_ = 0;
};

std::string utf8proc_nfc(std::string_view text) {
  utf8proc_uint8_t* bytes = nullptr;
  const auto length =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &bytes,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE));
  const std::unique_ptr<void, void (*)(void*)> owner(bytes, std::free);
  if (length < 0) fail("Cannot normalize the text: {}", utf8proc_errmsg(length));
  return {reinterpret_cast<const char*>(bytes), static_cast<size_t>(length)};
}

// Some versions of utf8proc delete U+11A7 after a Hangul syllable. It combines with nothing, so it
// can be stepped over.
std::string compose(std::string_view text) {
  constexpr std::string_view o_yae = "\u11A7";
  std::string result;
  for (size_t at = text.find(o_yae); at != std::string_view::npos; at = text.find(o_yae)) {
    result.append(utf8proc_nfc(text.substr(0, at))).append(o_yae);
    text.remove_prefix(at + o_yae.size());
  }
  return result + utf8proc_nfc(text);
}

// An ASCII character never combines with what precedes it, so each run of other characters is
// composed on its own, with the one character before it.
void rewrite(const Normalizer::Nfc&, Rewriter& rewriter) {
  const std::string_view text = rewriter.source();
  const auto is_ascii = [](unsigned char byte) { return byte < 0x80; };
  for (auto end = text.begin();;) {
    auto begin = std::find_if_not(end, text.end(), is_ascii);
    if (begin == text.end()) return;
    end = std::find_if(begin, text.end(), is_ascii);
    if (begin != text.begin()) --begin;
    const std::string composed = compose({begin, end});

    // Replace only the bytes that differ, lest a data range spread over a control token beside it.
    const auto [old_begin, new_begin] = std::mismatch(begin, end, composed.begin(), composed.end());
    const auto [old_end, new_end] =
        std::mismatch(std::reverse_iterator(end), std::reverse_iterator(old_begin),
                      composed.rbegin(), std::reverse_iterator(new_begin));
    rewriter.replace({static_cast<size_t>(old_begin - text.begin()),
                      static_cast<size_t>(old_end.base() - text.begin())},
                     {new_begin, new_end.base()});
  }
}

void rewrite(const Normalizer::Prepend& step, Rewriter& rewriter) {
  if (!rewriter.source().empty()) rewriter.replace({0, 0}, step.prefix);
}

void rewrite(const Normalizer::Replace& step, Rewriter& rewriter) {
  size_t from = 0;
  while (const std::optional<ByteRange> match = step.pattern.find(rewriter.source(), from)) {
    rewriter.replace(*match, step.content);
    from = match->end;
  }
}

}  // namespace

MarkedText Normalizer::apply(MarkedText text) const {
  const size_t max_bytes = max_normalizer_growth * (text.text.size() + 1);
  for (const Step& step : steps) {
    Rewriter rewriter(text, max_bytes);
    std::visit([&](const auto& kind) { rewrite(kind, rewriter); }, step);
    text = rewriter.finish();
  }
  return text;
}

}  // namespace sluice
