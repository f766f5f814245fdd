# From the root of the project: docker build --file deploy/container/Dockerfile --tag volley .
FROM debian:12-slim AS build
COPY . /src
RUN /src/deploy/package

FROM debian:12-slim
RUN --mount=from=build,source=/src/build/packages,target=/packages \
    apt-get update \
 && apt-get install --yes --no-install-recommends /packages/*.deb ca-certificates curl \
 && rm -r /var/lib/apt/lists \
 && install --directory --owner 10001 --group 10001 /data
USER 10001:10001
VOLUME /data
HEALTHCHECK --interval=10s CMD ["curl", "--fail", "--silent", "http://localhost:8888/status/health"]
ENTRYPOINT ["volley"]
CMD ["serve", "--data-dir", "/data"]
