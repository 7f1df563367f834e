#include "eval/ruler/words.h"

#include <fmt/format.h>

#include <iterator>
#include <sstream>

namespace sluice::ruler {
namespace {

std::vector<std::string> split(std::string_view text) {
  std::istringstream stream{std::string(text)};
  return {std::istream_iterator<std::string>(stream), {}};
}

const std::vector<std::string>& adjectives() {
  static const std::vector<std::string> words = split(R"(
    amber ancient bitter blunt brave brief bright broad calm cheerful chilly clever clumsy cozy
    crisp curly damp daring distant dusty eager early faint famous fierce fluffy fragile frozen gentle
    giant glossy golden graceful hasty heavy hidden hollow humble icy jolly lazy little lively lonely
    loyal lucky mellow mighty misty modest muddy narrow nervous noble noisy orange patient plain
    polite proud purple quiet rapid rough round royal rusty salty sandy shallow sharp shiny silent
    silver simple sleepy slender smooth snowy solid sour spicy steady sticky stormy sturdy sunny
    swift tall tender thirsty tidy tiny tired velvet warm weary wild wooden young)");
  return words;
}

const std::vector<std::string>& nouns() {
  static const std::vector<std::string> words = split(R"(
    acorn anchor apron badger balloon barrel basket beetle bicycle blanket bottle bridge bucket button
    cabin camel candle canyon carpet carrot castle cellar cherry chimney compass cottage crayon
    curtain desert dolphin donkey dragon drummer engine falcon farmer feather fiddle forest fountain
    garden glacier goblet guitar hammer harbor helmet island jacket jungle kettle kitten ladder
    lantern lemon library lizard magnet marble meadow mirror monkey mountain napkin needle orchard
    otter oyster paddle palace parrot pebble pencil pepper pillow pirate planet pocket pumpkin rabbit
    ribbon rocket saddle sailor shovel spider statue teapot temple tiger tractor trumpet tunnel turtle
    valley village violin wagon walnut window)");
  return words;
}

}  // namespace

template <class Make>
std::string Draws::fresh(Make make) {
  for (;;) {
    if (const auto [place, is_new] = used_.insert(make()); is_new) return *place;
  }
}

std::string Draws::key() {
  // More adjectives once half of the keys of a length are taken.
  size_t parts = 1;
  for (size_t room = adjectives().size() * nouns().size(); 2 * keys_ >= room; ++parts)
    room *= adjectives().size();
  ++keys_;
  return fresh([&] {
    std::string text;
    for (size_t i = 0; i < parts; ++i) text += fmt::format("{}-", one_of(adjectives()));
    return text.append(one_of(nouns()));
  });
}

std::string Draws::word() {
  if (words_++ >= nouns().size()) return key();
  return fresh([&] { return std::string(one_of(nouns())); });
}

std::string Draws::number() {
  return fresh([&] { return std::to_string(1'000'000 + below(9'000'000)); });
}

std::string Draws::uuid() {
  std::string text = "xxxxxxxx-xxxx-4xxx-axxx-xxxxxxxxxxxx";
  for (char& c : text) c = c == 'x' ? "0123456789abcdef"[below(16)] : c;
  return text;
}

std::string Draws::letters(char first, size_t count) {
  return fresh([&] {
    std::string text(count, first);
    for (char& c : text) c = static_cast<char>(c + below(26));
    return text;
  });
}

std::string Draws::sentence() {
  static const std::vector<std::string> verbs =
      split("admired carried followed found guarded ignored noticed painted passed remembered");
  static const std::vector<std::string> places = split("above behind beside near under");
  // One after another, since the order of a call's arguments is the compiler's choice.
  std::string text = "The";
  for (const auto* words :
       {&adjectives(), &nouns(), &verbs, &adjectives(), &nouns(), &places, &nouns()}) {
    text += fmt::format(" {}{}", one_of(*words), words == &verbs || words == &places ? " the" : "");
  }
  return text + ".";
}

std::vector<std::string> sentences_of(std::string_view text) {
  constexpr size_t most_words = 80;
  std::vector<std::string> sentences;
  size_t words = 0;
  for (const std::string& word : split(text)) {
    words++ == 0 ? sentences.emplace_back(word) : sentences.back() += " " + word;
    if (words == most_words || std::string_view(".!?").find(word.back()) != std::string_view::npos)
      words = 0;
  }
  return sentences;
}

}  // namespace sluice::ruler
