#include "tests/commands/test_node.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <sstream>

namespace tally::test {
namespace {

std::vector<std::string> words_of(std::string_view line) {
  std::istringstream in{std::string(line)};
  return {std::istream_iterator<std::string>(in), {}};
}

}  // namespace

std::string Client::operator()(std::string_view line) {
  const auto words = words_of(line);
  return send({words.begin(), words.end()});
}

std::string Client::send(const std::vector<std::string_view>& words) {
  const Request request(words);
  REQUIRE(node_.execute(session, {&request, 1}) == 1);
  return output();
}

std::string Client::output() {
  node_.commit();
  std::string text = boost::replace_all_copy(std::string(session.output.view()), "\r\n", " ");
  session.output.clear();
  if (!text.empty()) text.pop_back();
  return text;
}

std::vector<std::string> Client::strings(std::string_view line) {
  auto words = words_of((*this)(line));
  std::erase_if(words, [](const std::string& word) { return word[0] == '*' || word[0] == '$'; });
  return words;
}

}  // namespace tally::test
