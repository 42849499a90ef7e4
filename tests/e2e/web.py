"""An HTTP client for the tests, which sends paths and headers exactly as they are given."""

import http.client
import json
from dataclasses import dataclass
from urllib.parse import quote


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    def problem(self, status):
        """The cause that an error with this status names."""
        assert (self.status, self.headers["Content-Type"]) == (status, "application/problem+json"), self.body
        assert self.json["status"] == status
        return self.json["detail"]


class Web:
    """One connection. Keyword arguments are headers: `if_match` is If-Match."""

    def __init__(self, node, tls=None):
        kind, options = (http.client.HTTPSConnection, {"context": tls}) if tls else (http.client.HTTPConnection, {})
        self.connection = kind(node.host, node.http_port, timeout=30, **options)
        node.lab.clients.append(self.connection)

    def open(self, method, path, body=None, **headers):
        self.connection.request(method, path, body, {name.replace("_", "-"): text for name, text in headers.items()})
        return self.connection.getresponse()

    def send(self, method, path, body=None, **headers):
        response = self.open(method, path, body, **headers)
        return Answer(response.status, response.headers, response.read())

    def get(self, path, **headers):
        return self.send("GET", path, **headers)

    def put(self, path, body=None, **headers):
        return self.send("PUT", path, body, **headers)

    def delete(self, path, **headers):
        return self.send("DELETE", path, **headers)

    def events(self, query="", **headers):
        """Opens the stream now, and returns an iterator over the events' data."""
        response = self.open("GET", "/v1/events" + query, **headers)
        assert (response.status, response.headers["Content-Type"]) == (200, "text/event-stream")
        return (json.loads(line[5:]) for line in response if line.startswith(b"data:"))


def like_path(post, user):
    return f"/v1/posts/{quote(post, safe='')}/likes/{quote(user, safe='')}"
