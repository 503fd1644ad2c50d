# CODECITE_API_TOKEN=... docker compose up --build
services:
  codecite:
    build: .
    command: [serve, --host, 0.0.0.0, --workers, "2"]
    init: true
    restart: unless-stopped
    stop_grace_period: 40s
    ports: ["8000:8000"]
    environment:
      CODECITE_API_TOKEN: ${CODECITE_API_TOKEN:?Set CODECITE_API_TOKEN to a long random secret}
      CODECITE_CHROMA_URL: http://chroma:8000
      # These pass through where they are set.
      CODECITE_LLM:
      CODECITE_LLM_URL:
      CODECITE_LLM_API_KEY:
      CODECITE_LLM_WINDOW:
      CODECITE_LLM_MAX_TOKENS:
      CODECITE_LLM_EFFORT:
      CODECITE_LLM_TEMPERATURE:
      CODECITE_LLM_TIMEOUT:
      CODECITE_GIT_HOSTS:
      CODECITE_WEBHOOK_SECRET:
      CODECITE_POLL_SECONDS:
      SLACK_BOT_TOKEN:
      SLACK_SIGNING_SECRET:
    volumes: [index:/data]
    depends_on: [chroma]

  # From the same image, so that client and server have one version. It has no published port.
  chroma:
    build: .
    entrypoint: [chroma, run, --path, /data, --host, 0.0.0.0, --port, "8000"]
    init: true
    restart: unless-stopped
    healthcheck:
      disable: true
    volumes: [vectors:/data]

volumes:
  index:
  vectors:
