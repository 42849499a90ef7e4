// The Redis parser must find the same requests and the same error however its input is cut up.
//
//   input = settings:u8 bytes from a client

#include <cstdlib>
#include <vector>

#include "net/request_parser.hpp"

namespace tally {
namespace {

/// The words of each request, then the way that the input ended.
Bytes transcript(std::string_view input, bool authenticated, std::size_t piece, std::size_t appetite) {
  Bytes found;
  RequestParser parser;
  RequestBatch batch;
  // A copy of exactly the unused bytes, so that ASan sees a read past them.
  std::vector<char> unused;
  do {
    const std::string_view arrived = input.substr(0, piece);
    input.remove_prefix(arrived.size());
    unused.insert(unused.end(), arrived.begin(), arrived.end());
    unused.shrink_to_fit();
    std::string_view rest(unused.data(), unused.size());
    do {
      parser.parse(rest, authenticated, batch);
      const std::size_t taken = std::min(appetite, batch.requests().size());
      for (const Request request : batch.requests().first(taken)) {
        if (request.empty()) std::abort();
        found.varint(request.size());
        for (const std::string_view word : request) found.text(word);
      }
      rest.remove_prefix(batch.bytes_of(taken));
    } while (!batch.requests().empty());
    unused = std::vector<char>(rest.begin(), rest.end());
  } while (!input.empty() && batch.next() == RequestBatch::Next::Incomplete);

  found.fixed(batch.next());
  if (batch.next() != RequestBatch::Next::Error) return found;
  // The error becomes one line of a reply.
  if (batch.error().find_first_of("\r\n") != std::string::npos) std::abort();
  found.text(batch.error());
  return found;
}

}  // namespace
}  // namespace tally

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  const bool authenticated = data[0] % 2 == 1;
  const std::string_view input(reinterpret_cast<const char*>(data) + 1, size - 1);
  const tally::Bytes whole = tally::transcript(input, authenticated, size, size);
  const tally::Bytes cut = tally::transcript(input, authenticated, 1 + data[0] / 8, 1 + data[0] / 2 % 4);
  if (whole.view() != cut.view()) std::abort();
  return 0;
}
