// Who may use the HTTP port.
#pragma once

#include "net/http/message.hpp"
#include "replica/config.hpp"

namespace tally::http {

/// Throws Problem if a browser may have sent the request on behalf of another site.
void refuse_foreign_pages(const HttpRequest& request, const Config& config);
/// The password in an Authorization header, as a bearer token or under any user name. Empty if there is none.
std::string password_in(std::string_view authorization);
Problem password_needed(std::string_view why);

}  // namespace tally::http
