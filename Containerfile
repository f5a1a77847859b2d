# An image that runs `sfmirror follow` as a user with no privileges.
#
#     buildah build --tag sfmirror .
#
# BASE is any Debian 12 root. Both stages use it, so the program is linked against the libraries that it runs with.
ARG BASE=docker.io/library/debian:bookworm-slim

FROM ${BASE} AS build
COPY scripts/install-deps /source/scripts/
RUN /source/scripts/install-deps build && apt-get -qq install --no-install-recommends file
COPY . /source
RUN cmake -S /source -B /build \
    && cmake --build /build --parallel "$(nproc)" \
    && cpack --config /build/CPackConfig.cmake -B /package

FROM ${BASE}
# The package names the libraries that it needs, and dpkg's records tell a scanner which versions are here.
COPY --from=build /package/*.deb /tmp/
RUN apt-get -qq update \
    && DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends /tmp/*.deb \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/* /var/cache/apt/* \
    && groupadd --gid 65532 sfmirror \
    && useradd --uid 65532 --gid 65532 --home-dir /var/lib/sfmirror --shell /usr/sbin/nologin sfmirror \
    && install -d -o 65532 -g 65532 -m 0700 /var/lib/sfmirror

# By number, so that Kubernetes can tell that it is not root.
USER 65532:65532
# A relative SQLite target lands here. Settings come from /etc/sfmirror/sfmirror.ini, or from SFMIRROR_ variables.
WORKDIR /var/lib/sfmirror
EXPOSE 9464
ENTRYPOINT ["/usr/bin/sfmirror"]
CMD ["follow"]
