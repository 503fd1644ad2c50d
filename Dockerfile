# The server, with no torch: it embeds on ONNX Runtime and answers through a model server.
FROM python:3.12-slim AS build
RUN python -m venv /opt/codecite
COPY pyproject.toml README.md LICENSE /source/
COPY codecite /source/codecite
RUN /opt/codecite/bin/pip install --no-cache-dir /source

FROM python:3.12-slim
# Mounted repositories belong to another user, which git would otherwise refuse.
RUN apt-get update \
    && apt-get install -y --no-install-recommends git openssh-client ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && git config --system safe.directory '*' \
    && useradd --uid 1000 --create-home codecite \
    && install -d -o codecite /data
COPY --from=build /opt/codecite /opt/codecite
ENV PATH=/opt/codecite/bin:$PATH CODECITE_HOME=/data HF_HOME=/data/models
USER codecite
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
ENTRYPOINT ["codecite"]
CMD ["serve", "--host", "0.0.0.0"]
