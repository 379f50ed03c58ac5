# The console in a container: see examples/console and docs/console.md.
# To use a binary that is already built, lay out FOLDER/out as /out is here, and pass --build-context build=FOLDER.
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -w" -o /out/mcpform ./cmd/mcpform \
 && cp /etc/ssl/certs/ca-certificates.crt /out/ \
 && mkdir /out/empty /out/root && mkdir -m 1777 /out/root/tmp

FROM scratch
COPY --from=build /out/mcpform /usr/local/bin/mcpform
COPY --from=build /out/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/root /
COPY --from=build --chown=65532:65532 /out/empty /data
COPY --from=build --chown=65532:65532 /out/empty /data/project
ENV PATH=/usr/local/bin:/usr/bin:/bin HOME=/data USER=mcpform MCPFORM_KEYRING=off
USER 65532:65532
WORKDIR /data/project
VOLUME /data
EXPOSE 6280
HEALTHCHECK --interval=10s --timeout=5s --start-period=10s CMD ["mcpform", "ui", "--health"]
# It refuses to start until it is given --tls-cert and --tls-key, or --behind-proxy.
ENTRYPOINT ["mcpform", "ui", "--no-open", "--listen", "0.0.0.0:6280"]
