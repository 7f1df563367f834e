#include <gumbo.h>

#include <algorithm>
#include <ctime>
#include <memory_resource>

#include "base/error.h"
#include "base/stopwatch.h"
#include "base/strings.h"
#include "retrieval/converters.h"

namespace sluice {
namespace {

// Unlike the clock on the wall, it runs no faster on a busy machine.
double thread_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

// Gumbo frees its tree by recursion, and takes quadratic time for deep nesting. So the tree lives
// in an arena, which also ends a parse that takes too long.
struct Arena {
  static constexpr double max_seconds = 10;

  const std::string& name;
  const OnProgress& progress;
  std::pmr::monotonic_buffer_resource memory;
  double start = thread_seconds();
  size_t allocations = 0;
  Stopwatch since_report;

  static void* allocate(void* erased, size_t size) {
    auto& arena = *static_cast<Arena*>(erased);
    ++arena.allocations;
    if (arena.since_report.seconds() > 0.02) {
      if (thread_seconds() - arena.start > max_seconds) {
        fail("{} takes more than {} s of processor time to parse as HTML. Save it as text.",
             arena.name, max_seconds);
      }
      arena.progress("pieces of HTML parsed", arena.allocations, 0);
      arena.since_report = {};
    }
    return arena.memory.allocate(std::max<size_t>(size, 1));
  }
};

bool is_one_of(GumboTag tag, std::initializer_list<GumboTag> tags) {
  return std::ranges::count(tags, tag) > 0;
}

bool is_unseen(GumboTag tag) {
  return is_one_of(tag, {GUMBO_TAG_SCRIPT, GUMBO_TAG_STYLE, GUMBO_TAG_NOSCRIPT, GUMBO_TAG_SVG,
                         GUMBO_TAG_IFRAME});
}

bool is_paragraph(GumboTag tag) {
  return is_one_of(tag, {GUMBO_TAG_P, GUMBO_TAG_H1, GUMBO_TAG_H2, GUMBO_TAG_H3, GUMBO_TAG_H4,
                         GUMBO_TAG_H5, GUMBO_TAG_H6, GUMBO_TAG_PRE, GUMBO_TAG_TABLE, GUMBO_TAG_UL,
                         GUMBO_TAG_OL, GUMBO_TAG_BLOCKQUOTE, GUMBO_TAG_TITLE});
}

bool is_line(GumboTag tag) {
  return is_one_of(tag,
                   {GUMBO_TAG_DIV,     GUMBO_TAG_BR,      GUMBO_TAG_HR,      GUMBO_TAG_LI,
                    GUMBO_TAG_TR,      GUMBO_TAG_DT,      GUMBO_TAG_DD,      GUMBO_TAG_SECTION,
                    GUMBO_TAG_ARTICLE, GUMBO_TAG_HEADER,  GUMBO_TAG_FOOTER,  GUMBO_TAG_NAV,
                    GUMBO_TAG_ASIDE,   GUMBO_TAG_MAIN,    GUMBO_TAG_CAPTION, GUMBO_TAG_FIGCAPTION,
                    GUMBO_TAG_OPTION,  GUMBO_TAG_SUMMARY, GUMBO_TAG_ADDRESS, GUMBO_TAG_BUTTON});
}

// In XHTML, <script/> is whole. In HTML it would take in the rest of the file.
std::string with_empty_tags_closed(std::string_view source) {
  std::string closed;
  for (size_t end = source.find("/>"); end != std::string_view::npos; end = source.find("/>")) {
    const std::string_view before = source.substr(0, end);
    const std::string_view tag = before.substr(before.rfind('<') + 1);
    const std::string_view name = tag.substr(0, tag.find_first_of(white_space));
    const GumboTag kind =
        name.empty() ? GUMBO_TAG_UNKNOWN : gumbo_tagn_enum(name.data(), name.size());
    const bool swallows = is_unseen(kind) || is_one_of(kind, {GUMBO_TAG_TITLE, GUMBO_TAG_TEXTAREA});
    closed.append(before).append(swallows && tag.find('>') == tag.npos ? fmt::format("></{}>", name)
                                                                       : "/>");
    source.remove_prefix(end + 2);
  }
  return closed.append(source);
}

class Flattener {
 public:
  explicit Flattener(Document& document) : document_(document) {}

  void pass_edge(GumboTag tag, bool enters) {
    breaks_ = std::max<size_t>(breaks_, is_paragraph(tag) ? 2 : is_line(tag) ? 1 : 0);
    has_space_ |= tag == GUMBO_TAG_TD || tag == GUMBO_TAG_TH;
    if (tag == GUMBO_TAG_PRE) open_pres_ += enters ? 1 : -1;
  }

  // The source's line ends are kept, so that each line of the text has one line of the file.
  void add(std::string_view text, uint32_t line) {
    for (const char c : text) {
      if (c == '\n') {
        ++line;
        breaks_ = std::max<size_t>(breaks_, 1);
      } else if (open_pres_ == 0 && white_space.find(c) != std::string_view::npos) {
        has_space_ = true;
      } else {
        put(c, line);
      }
    }
  }

 private:
  void put(char c, uint32_t line) {
    std::vector<uint32_t>& lines = document_.source_lines;
    if (lines.empty()) {
      lines.push_back(line);
    } else if (breaks_ > 0) {
      document_.text.append(breaks_, '\n');
      lines.insert(lines.end(), breaks_, line);
    } else if (has_space_) {
      document_.text += ' ';
    }
    document_.text += c;
    breaks_ = 0;
    has_space_ = false;
  }

  Document& document_;
  size_t breaks_ = 0;  // these two wait for the next character
  bool has_space_ = false;
  int open_pres_ = 0;
};

}  // namespace

Document read_html(std::string name, std::string_view source, const OnProgress& progress) {
  if (source.size() > max_html_bytes)
    fail("{} is larger than the limit of {} for HTML. Split it.", name,
         human_bytes(max_html_bytes));
  Document document{std::move(name)};
  Arena arena{document.name, progress};
  GumboOptions options = kGumboDefaultOptions;
  options.allocator = Arena::allocate;
  options.deallocator = [](void*, void*) {};
  options.userdata = &arena;
  options.max_errors = 0;
  const std::string closed = with_empty_tags_closed(source);
  const GumboNode* root = gumbo_parse_with_options(&options, closed.data(), closed.size())->root;

  Flattener flattener(document);
  for (std::vector<std::pair<const GumboNode*, bool>> ahead = {{root, true}}; !ahead.empty();) {
    const auto [node, enters] = ahead.back();
    ahead.pop_back();
    if (node->type == GUMBO_NODE_TEXT || node->type == GUMBO_NODE_WHITESPACE)
      flattener.add(node->v.text.text, node->v.text.start_pos.line);
    if (node->type != GUMBO_NODE_ELEMENT || is_unseen(node->v.element.tag)) continue;
    flattener.pass_edge(node->v.element.tag, enters);
    if (!enters) continue;
    ahead.emplace_back(node, false);
    const GumboVector& children = node->v.element.children;
    for (size_t i = children.length; i-- > 0;)
      ahead.emplace_back(static_cast<const GumboNode*>(children.data[i]), true);
  }
  if (document.text.empty())
    fail("{} shows no text. If a script writes it, save the page as a PDF.", document.name);
  return document;
}

}  // namespace sluice
