#include "text/grammar/formats.h"

#include <fmt/format.h>

#include "text/grammar/grammar.h"

namespace sluice {

std::optional<std::string> pattern_of_format(const std::string& format) {
  // 29 February comes apart, since it depends on the year.
  const std::string date =
      R"([12]\d{3}-((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31))";
  const std::string leap_day = R"([12]\d(0[48]|[2468][048]|[13579][26])-02-29|2000-02-29)";
  const std::string day = "(" + date + "|" + leap_day + ")";
  const std::string time =
      R"(([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?(Z|[+-]([01]\d|2[0-3]):[0-5]\d))";
  const std::string host = R"(([a-z0-9]{1,25}(-[a-z0-9]{1,25})?\.){1,3}[a-z]{2,12})";
  const std::string octet = R"((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d))";
  const std::map<std::string, std::string> patterns = {
      {"date", day},
      {"time", time},
      {"date-time", day + "T" + time},
      {"duration",
       R"(P(\d{1,4}[YMWD]|(\d{1,4}D)?T(\d{1,4}H(\d{1,2}M)?|\d{1,4}M(\d{1,2}S)?|\d{1,6}S)))"},
      {"email", R"(\w{1,20}([.+-]\w{1,20}){0,2}@)" + host},
      {"hostname", host},
      {"ipv4", octet + R"((\.)" + octet + "){3}"},
      {"ipv6", "[0-9a-f]{1,4}(:[0-9a-f]{1,4}){7}"},
      {"uri", "https?://" + host + R"((/[\w.~/?&=+-]{0,200})?)"},
      {"uuid", "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"},
      {"uuid4", "[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"}};
  if (patterns.contains(format)) return "^(" + patterns.at(format) + ")$";
  for (const std::string_view standard :
       {"idn-", "iri", "json-pointer", "regex", "relative-json", "uri-"}) {
    if (format.starts_with(standard))
      throw Unenforceable(fmt::format("it uses the format {:.40}", format));
  }
  return std::nullopt;
}

size_t longest_of_format(const std::string& format) { return format == "uri" ? 400 : 240; }

}  // namespace sluice
