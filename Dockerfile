ARG BASE=python:3.13-slim

FROM ${BASE} AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY client client
COPY server server
RUN python3 -m venv /opt/wordvane && /opt/wordvane/bin/pip install --no-cache-dir -c constraints.txt ".[s3]"

FROM ${BASE}
COPY --from=build /opt/wordvane /opt/wordvane
RUN useradd --uid 10001 --create-home wordvane && install -d -o wordvane /data
USER 10001
# The image has no key and never allows anonymous access: it refuses to start until one or the other is chosen.
ENV PATH=/opt/wordvane/bin:$PATH WORDVANE_DATA=/data WORDVANE_LISTEN=0.0.0.0:50051
VOLUME /data
EXPOSE 50051
HEALTHCHECK --interval=10s --timeout=8s --start-period=30s CMD ["wordvane", "ping"]
ENTRYPOINT ["wordvane"]
CMD ["serve"]
