#include "replica/commands/receipts.hpp"

#include <sodium/crypto_generichash.h>

#include "crdt/value.hpp"
#include "persist/archive.hpp"
#include "replica/commands/table.hpp"
#include "replica/commands/transactions.hpp"
#include "replica/key.hpp"
#include "replica/replica.hpp"

namespace tally {
namespace {

constexpr Millis receipt_life = Millis{24} * 60 * 60 * 1000;
/// Room on the disk for a receipt with a short reply, besides its id.
constexpr std::size_t receipt_room = 256;

struct Receipt {
  std::string_view fingerprint;
  bool resp3 = false;
  std::string_view reply;

  void serialize(auto& archive, unsigned /*version*/) { archive& fingerprint& resp3& reply; }
};

/// BLAKE2b of the request. For EXEC it takes in the queued requests.
std::string fingerprint_of(const Call& call) {
  std::string fingerprint(crypto_generichash_BYTES_MIN, '\0');
  crypto_generichash_state state;
  crypto_generichash_init(&state, nullptr, 0, fingerprint.size());
  const auto add_bytes = [&](std::string_view bytes) {
    if (!bytes.empty())
      crypto_generichash_update(&state, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  };
  const auto add_request = [&](const Command& command, Request request) {
    add_bytes(encode(request.size()) + encode(command.name));
    for (const std::string_view argument : request.subspan(1)) {
      add_bytes(encode(argument.size()));
      add_bytes(argument);
    }
  };
  add_request(call.command, call.request);
  if (call.client.transaction) {
    for (const StoredRequest& queued : call.client.transaction->requests)
      add_request(queued.command(), queued.request());
  }
  crypto_generichash_final(&state, reinterpret_cast<unsigned char*>(fingerprint.data()), fingerprint.size());
  return fingerprint;
}

/// The client that repeats a request may speak the other version of the protocol.
void replay(const Receipt& receipt, Reply& reply) {
  if (receipt.resp3 == reply.resp3()) return reply.encoded(receipt.reply);
  for (std::string_view rest = receipt.reply; !rest.empty();) {
    const std::size_t line_end = rest.find("\r\n");
    const char type = rest.front();
    const std::string_view text = rest.substr(1, line_end - 1);
    std::size_t size = line_end + 2;
    if (type == '_' || ((type == '$' || type == '*') && text == "-1")) {
      reply.null();
    } else if (type == '~' || type == '%') {
      reply.array(to_integer(text) * (type == '%' ? 2 : 1));
    } else if (type == '$' || type == '=') {
      const auto length = static_cast<std::size_t>(to_integer(text));
      reply.bulk(rest.substr(size, length).substr(type == '=' ? std::string_view("txt:").size() : 0));
      size += length + 2;
    } else {
      reply.encoded(rest.substr(0, size));
    }
    rest.remove_prefix(size);
  }
}

/// True if there is a receipt, which has then given the reply.
bool repeat(Call& call, std::string_view id, std::string_view fingerprint) {
  const KeyReader key(call.context.keyspace, Name(id), Space::Receipts);
  if (!key.exists()) return false;
  const auto receipt = decode<Receipt>(value::read(key.head(), call.context.scratch).value_or(""));
  if (receipt.fingerprint != fingerprint) fail("ERR this ONCE id was used for another command");
  replay(receipt, call.reply);
  return true;
}

/// The command was not carried out and may be next time, so the id stays unused.
bool invites_retry(const Call& call, std::string_view reply) {
  const auto starts = [&](std::string_view code) { return reply.starts_with(code); };
  return starts("-DISKFULL") || starts("-TRYAGAIN") || (call.command.name == "exec" && (!starts("*") || starts("*-1")));
}

void keep(Call& call, std::string_view id, Receipt receipt) {
  const std::size_t bytes = receipt.reply.size();
  if (bytes > max_value_bytes || (bytes > receipt_room / 2 && !call.context.replica.reserve(id.size() + bytes))) {
    receipt.reply = "-ERR this command has run already, and its reply was too large to keep\r\n";
  }
  KeyWriter(call.context.keyspace, Name(id), Event::None, Space::Receipts)
      .set(encode(receipt), call.now() + receipt_life);
}

void tally_receipt(Call& call) {
  call.reply.integer(KeyReader(call.context.keyspace, Name(call[2]), Space::Receipts).exists());
}

}  // namespace

void run_once(Call& call, std::string_view id) {
  // Only EXEC runs while a transaction is open. Whatever becomes of it, the transaction ends.
  const std::optional<Transaction>& transaction = call.client.transaction;
  if (call.command.name == "exec" && (!transaction || transaction->spoiled)) return call.run();
  const std::string fingerprint = fingerprint_of(call);
  try {
    if (repeat(call, id, fingerprint)) return abandon_transaction(call.context, call.client);
    call.reserve(id.size() + receipt_room + (transaction ? transaction->bytes : weight(call.request)));
  } catch (const CommandError&) {
    abandon_transaction(call.context, call.client);
    throw;
  }
  const std::size_t start = call.session.output.size();
  call.run();
  const std::string_view reply = call.session.output.view().substr(start);
  if (!invites_retry(call, reply)) keep(call, id, {fingerprint, call.reply.resp3(), reply});
}

Family receipt_commands() {
  static constexpr Command rows[] = {
      {"tally|receipt", tally_receipt, 3, 0, none, none, "id", "Returns 1 if this node remembers a ONCE with this id."},
  };
  return rows;
}

}  // namespace tally
