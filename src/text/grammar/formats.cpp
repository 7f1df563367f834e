#include "text/grammar/formats.h"

#include <fmt/format.h>

#include <map>

namespace sluice {
namespace {

struct Format {
  std::string pattern;
  std::optional<size_t> longest;
};

std::string date_pattern() {
  // 29 February comes apart, since it depends on the year. There is no year 0.
  const std::string year = R"(([1-9]\d{3}|0[1-9]\d\d|00[1-9]\d|000[1-9]))";
  const std::string day =
      R"(((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31))";
  const std::string fourth = "(0[48]|[2468][048]|[13579][26])";
  return "(" + year + "-" + day + R"(|(\d\d)" + fourth + "|" + fourth + "00)-02-29)";
}

std::string ipv6_pattern(const std::string& ipv4) {
  const std::string group = "[0-9A-Fa-f]{1,4}";
  const std::string last_two = "(" + group + ":" + group + "|" + ipv4 + ")";
  std::string pattern = "(" + group + ":){6}" + last_two;
  // Two colons stand for at least one of the eight groups.
  for (int after = 0; after < 8; ++after) {
    const std::string head =
        after == 7 ? "" : fmt::format("({0}(:{0}){{0,{1}}})?", group, 6 - after);
    const std::string tail = after == 0 ? ""
                             : after == 1
                                 ? group
                                 : fmt::format("({}:){{{}}}{}", group, after - 2, last_two);
    pattern += fmt::format("|{}::{}", head, tail);
  }
  return "(" + pattern + ")";
}

// RFC 3986.
std::string uri_pattern(const std::string& ipv6) {
  const auto character = [](const std::string& more) {
    return R"(([\w.~!$&'()*+,;=)" + more + "-]|%[0-9A-Fa-f]{2})";
  };
  const std::string authority =
      "(" + character(":") + "*@)?(" + character("") + R"(*|\[)" + ipv6 + R"(\])(:\d*)?)";
  const std::string in_path = character(":@/");
  const std::string in_query = character(":@/?");
  return "[A-Za-z][A-Za-z0-9+.-]*:(//" + authority + "(/" + in_path + "*)?|/?(" + character(":@") +
         in_path + R"(*)?)(\?)" + in_query + "*)?(#" + in_query + "*)?";
}

// ISO 8601.
std::string duration_pattern() {
  const auto some_of = [](const std::string& a, const std::string& b, const std::string& c) {
    return fmt::format("({0}({1})?({2})?|{1}({2})?|{2})", a, b, c);
  };
  const std::string count = R"(\d{1,9})";
  const std::string time = "T" + some_of(count + "H", count + "M", count + R"((\.\d{1,9})?S)");
  return "P(" + some_of(count + "Y", count + "M", count + "D") + "(" + time + ")?|" + time + "|" +
         count + "W)";
}

std::map<std::string, Format> make_formats() {
  const std::string time =
      R"(([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,12})?([Zz]|[+-]([01]\d|2[0-3]):[0-5]\d))";
  const std::string label = "[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?";
  const std::string host = label + R"((\.)" + label + ")*";
  const std::string atom = R"([\w!#$%&'*+/=?^`{|}~-]+)";
  const std::string octet = R"((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d))";
  const std::string ipv4 = octet + R"((\.)" + octet + "){3}";
  const auto hex = [](int digits) { return fmt::format("[0-9A-Fa-f]{{{}}}", digits); };
  return {
      {"date", {date_pattern()}},
      {"time", {time}},
      {"date-time", {date_pattern() + "[Tt]" + time}},
      {"duration", {duration_pattern()}},
      {"email", {atom + R"((\.)" + atom + ")*@" + host, 254}},
      {"hostname", {host, 253}},
      {"ipv4", {ipv4}},
      {"ipv6", {ipv6_pattern(ipv4)}},
      {"uri", {uri_pattern(ipv6_pattern(ipv4))}},
      {"uuid", {hex(8) + "(-" + hex(4) + "){3}-" + hex(12)}},
      {"uuid4", {hex(8) + "-" + hex(4) + "-4" + hex(3) + "-[89ABab]" + hex(3) + "-" + hex(12)}}};
}

}  // namespace

void add_format(const std::string& format, StringLimits& limits) {
  static const std::map<std::string, Format> formats = make_formats();
  if (const auto found = formats.find(format); found != formats.end()) {
    const auto& [pattern, longest] = found->second;
    limits.patterns.push_back("^(" + pattern + ")$");
    if (longest) limits.most = std::min(*longest, limits.most.value_or(SIZE_MAX));
    return;
  }
  for (const std::string_view standard :
       {"idn-", "iri", "json-pointer", "regex", "relative-json", "uri-"}) {
    if (format.starts_with(standard))
      throw Unenforceable(fmt::format("it uses the format {:.40}", format));
  }
}

}  // namespace sluice
