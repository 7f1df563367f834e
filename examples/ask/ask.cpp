// Asks a model one question, and prints the answer as it is written.

#include <sluice/sluice.h>

#include <iostream>

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "Usage: ask MODEL QUESTION\n";
    return 2;
  }
  try {
    sluice::Model model(argv[1]);
    sluice::AnswerOptions options;
    options.max_tokens = 200;
    options.on_text = [](std::string_view text) { std::cout << text << std::flush; };
    const sluice::Answer answer = model.chat({{"user", argv[2]}}, options);
    std::cout << "\n(" << answer.tokens.size() << " tokens)\n";
  } catch (const sluice::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
