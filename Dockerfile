# Debian 12 or later, or Ubuntu 24.04 or later.
ARG BASE=debian:12-slim

FROM $BASE AS build
WORKDIR /src
COPY . .
# The path, within the build context, of a package that is already built. Without it, the sources are compiled.
ARG DEB
RUN if [ -z "$DEB" ]; then tools/package; fi && cp ${DEB:-build/tally_*.deb} /tally.deb

FROM $BASE
COPY --from=build /tally.deb /tmp/
# The fixed user id keeps volumes readable from one image to the next.
RUN useradd --uid 7379 --user-group --home-dir /var/lib/tally --shell /usr/sbin/nologin tally \
    && { dpkg -i /tmp/tally.deb || { apt-get update && apt-get install -y --no-install-recommends /tmp/tally.deb; }; } \
    && install -d -m 700 -o tally -g tally /secrets \
    && rm -rf /tmp/tally.deb /var/lib/apt/lists/*
USER 7379:7379
WORKDIR /var/lib/tally
# Beyond loopback the node insists on a password: give it TALLY_PASSWORD or TALLY_PASSWORD_FILE.
ENV TALLY_DIR=/var/lib/tally TALLY_BIND=0.0.0.0
VOLUME /var/lib/tally
EXPOSE 7379 8379 17379
HEALTHCHECK --interval=5s --start-period=60s CMD ["tally", "call", "PING"]
CMD ["tally", "serve"]
